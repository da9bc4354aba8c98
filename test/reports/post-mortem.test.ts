import { incidentArticle } from '../../functions/reports/html/incident';
import { postMortem } from '../../functions/reports/post-mortem';
import { at, DROPPED, LOST, story } from './story';

const { record, journal, entry } = story();

test('tells the incident in order, to the revert of its tasks, and counts each dropped range once', () => {
  const { events, dropped } = postMortem(record, journal.toReversed());
  expect(events.map(({ title }) => title)).toEqual([
    'The group began to fall behind',
    'Alarm: overloaded',
    'Waited',
    'Scale from 6 to 12 tasks: done',
    'Catching up',
    'Skip the backlog of clicks: done',
    'Keeping up',
    'Incident over: records were lost',
    'Go back to 6 tasks',
  ]);
  expect(events[5].details).toContain('Asked for by ops.');
  expect(dropped).toEqual(DROPPED);
});

test("leaves out the next incident's actions, and the revert that follows them", () => {
  const next = entry(60, { incident: 'next', action: 'other', verdict: 'act', plan: { type: 'restart' } });
  expect(postMortem(record, [...journal, next]).events.at(-1).title).toBe('Incident over: records were lost');
});

test('a skip that was undone, or rolled back, dropped nothing', () => {
  const undo = entry(200, {
    incident: undefined,
    kind: 'outcome',
    action: 'undo',
    plan: { type: 'undo', action: 'skip' },
    outcome: 'done',
  });
  const rolledBack = journal.map((each) => (each.outcome ? { ...each, outcome: 'rolled-back' as const } : each));
  expect([postMortem(record, [...journal, undo]).dropped, postMortem(record, rolledBack).dropped]).toEqual([[], []]);
});

test('output is worked out from input and lag, but not once offsets were moved or lost', () => {
  const timeline = record.timeline.map((point) => ({ ...point, output: null }));
  const outputs = (lost) => {
    const latest = { ...record.latest, incident: { ...record.latest.incident, lost } };
    const { points } = postMortem(
      { ...record, opening: { ...record.opening, latestInput: 10_000 }, latest, timeline },
      journal,
    );
    return [3, 8, 14, 30].map((minute) => points.find(({ time }) => time === at(minute)).output);
  };
  expect(outputs([])).toEqual([6000, expect.closeTo(11_833, 0), null, null]);
  expect(outputs(LOST)).toEqual([null, null, null, null]);
});

test('the waits that follow every action are left out, and a pause is not', () => {
  const waits = ['deployment-under-way', 'settling', 'paused'].map((reason, index) =>
    entry(5 + index, { verdict: 'wait', reason, sentence: reason }),
  );
  const waited = postMortem(record, [...journal, ...waits]).events.filter(({ title }) => title === 'Waited');
  expect(waited.flatMap(({ details }) => details)).toEqual(['A deployment is under way.', 'paused']);
});

test('records that an action may have left unread are listed, and the report does not say that none was lost', () => {
  const lost = [{ cluster: 'main', group: 'billing', topic: 'refunds', partition: 1, from: 0n, to: 5n }];
  const failed = entry(5, { kind: 'outcome', action: 'restart', plan: { type: 'restart' }, outcome: 'failed', lost });
  const latest = { ...record.latest, incident: { ...record.latest.incident, lost: [] } };
  const text = JSON.stringify(incidentArticle(postMortem({ ...record, latest }, [failed]), true));
  expect(text).toMatch(/5 at risk.*May have gone unread during an action.*refunds/s);
});
