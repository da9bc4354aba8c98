// Share groups in traces, where `committed` is the end less Kafka's lag.

import { answerTo } from '../../cli/common/traces/answer';
import { DryRun } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';
import { configWith, line } from '../diagnosis/script';

const target = { ecs: { cluster: 'apps', service: 'billing' } };
const actions = { scale: { maxTasks: 8 }, restart: {}, skip: { dropTolerant: ['jobs'], whenOlderThan: '1m' } };
const steady = (minute: number) => 6000 * minute;

/** Two members share the first partition. The second has never had an acknowledgement. */
function replay({ end = steady, read = steady, start = read, group = {} }) {
  const run = new DryRun(configWith({ mode: 'auto', target, actions }));
  const members = ['a', 'b'].map((id) => ({ id, host: '192.0.2.1', assigned: { jobs: [0] } }));
  return Array.from({ length: 45 }, (_, minute) => {
    const share = { type: 'share', members, startOffsets: { jobs: { 0: start(minute) } }, ...group };
    const jobs = [{ end: end(minute), committed: read(minute) }, { end: 70 }];
    const { snapshot, services } = parseTraceLine(JSON.stringify(line(minute, { jobs }, { group: share })));
    const { groups, messages } = answerTo(run.step(snapshot, services));
    return { ...groups.billing, messages };
  });
}
const acted = (answers) =>
  answers.filter(({ action }) => action).map(({ diagnosis, action }) => ({ diagnosis, ...action }));

test('a surge on one partition is overload, and is scaled past the partition count', () => {
  const [first] = acted(replay({ end: (minute) => steady(minute + Math.max(0, minute - 20)) }));
  expect(first).toMatchObject({ diagnosis: 'overloaded', type: 'scale' });
  expect(first.tasks).toBeGreaterThan(3);
});

test('a hang is restarted, though a partition has no acknowledgement, and never skipped', () => {
  const answers = replay({ read: (minute) => steady(Math.min(minute, 20)) });
  expect(JSON.stringify(answers.flatMap(({ messages }) => messages.map(({ next }) => next)))).not.toContain(
    'deadLetter',
  );
  expect(answers.at(-1).summary).toContain('while no records wait on the others');
  expect([acted(answers), answers.some(({ page }) => page)]).toEqual([
    [{ diagnosis: 'stuck-partition', type: 'restart' }],
    true,
  ]);
});

test('one record that holds the start offset is no incident, and leaves the time lag unknown', () => {
  const answers = replay({
    read: (minute) => Math.max(0, steady(minute) - 1),
    start: (minute) => steady(Math.min(minute, 20)) - Math.min(minute, 1),
  });
  expect(answers.filter(({ alarm }) => alarm)).toEqual([]);
  expect(answers.at(-1)).toMatchObject({ lag: 1n, timeLagSeconds: null });
});

test('on an older broker the lag is unknown, with the reason', () => {
  const answers = replay({ group: { lagUnsupported: true, committed: {}, startOffsets: undefined } });
  expect(answers.at(-1)).toMatchObject({
    diagnosis: 'unknown',
    lag: null,
    alarm: false,
    summary: expect.stringContaining('4.2'),
  });
});
