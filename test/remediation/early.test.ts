// The one action that needs neither an incident nor an alarm.

import { SURGE_MESSAGE } from '../../functions/model/payloads';
import { MINUTE, SECOND, START } from '../simulator/clock';
import { Estate } from '../simulator/estate';
import { Promises } from '../simulator/promises';
import { KINDS } from '../simulator/workload';

const event = (message: object) => ({ Records: [{ Sns: { Message: JSON.stringify(message) } }] });
const SURGE = event(SURGE_MESSAGE);

async function surging(setup = {}) {
  const estate = await Estate.with({ actions: ['scale', 'skip'], early: true, ...setup });
  return Object.assign(estate, { surging: ['billing'], alarmsFiring: false });
}

test.each(KINDS)('a surge is scaled within 15 s when every call takes 200 ms, and put back: %s', async (kind) => {
  const estate = await surging({ kind });
  const promises = new Promises(estate);
  estate.latencyMs = () => 200;
  await estate.sample();
  for (const twice of [SURGE, SURGE]) estate.start(twice);
  await estate.clock.pass(15 * SECOND);
  expect(estate.workloads.billing.desired).toBeGreaterThan(4);
  await estate.settle();
  expect(estate.actions).toMatchObject([{ requestedBy: 'sampler', finished: { reason: 'scaled' } }]);

  estate.troubled = [];
  await estate.tickFor(90, () => promises.isAtRest);
  await promises.verify();
});

test('the schedule scales a surge whose message was lost', async () => {
  const estate = await surging();
  await estate.invoke({ tick: true });
  expect(estate.actions).toMatchObject([{ requestedBy: 'schedule', finished: { reason: 'scaled' } }]);
});

test.each<[string, (estate: Estate) => unknown]>([
  ['the stored status shows no surge', (estate) => Object.assign(estate, { surging: [] })],
  ['the rule does not scale early', (estate) => estate.deploy({ early: false })],
  ['the mode is manual', (estate) => estate.deploy({ mode: 'manual' })],
  ['the mode is observe', (estate) => estate.deploy({ mode: 'observe' })],
  ['automation is paused', (estate) => estate.pause()],
  ['the sample is stale', (estate) => Object.assign(estate, { reported: { time: START - 10 * MINUTE } })],
  ['the sample is partial', (estate) => Object.assign(estate, { reported: { lag: null } })],
  ['a partition has no commit', (estate) => new Promises(estate).unanchor('billing')],
])('the message is only a hint, whatever it holds: nothing starts when %s', async (_, arrange) => {
  const estate = await surging();
  await arrange(estate);
  await estate.invoke(event({ surge: true, group: 'billing', action: 'scale', tasks: 8, execute: true }));
  expect([estate.workloads.billing.desired, estate.loans]).toEqual([4, []]);
});

test('an alarm whose actions are disabled holds it back, on record, but not the way back', async () => {
  const estate = Object.assign(await surging(), { alarmsDisabled: true });
  await estate.invoke(SURGE);
  await estate.invoke({ tick: true });
  expect(estate.actions).toEqual([]);
  expect(await estate.journal()).toMatchObject([
    { verdict: 'wait', reason: 'alarm-not-on', sentence: expect.stringContaining('disabled') },
  ]);

  await Object.assign(estate, { alarmsDisabled: false }).invoke(SURGE);
  expect(estate.loans).toHaveLength(1);
  Object.assign(estate, { alarmsDisabled: true, alarmsReadable: false, troubled: [] });
  await estate.tickFor(90, () => estate.loans.length === 0);
  expect(estate.workloads.billing.desired).toBe(4);
});

test('so do alarms that cannot be read', async () => {
  const estate = Object.assign(await surging(), { alarmsReadable: false });
  await expect(estate.invoke(SURGE)).rejects.toThrow('Rate exceeded');
  expect([estate.actions, [...estate.told[0].alarmed]]).toEqual([[], []]);
});

test("a surge's invocation leaves other rules to the schedule", async () => {
  const estate = Object.assign(await surging(), { troubled: ['billing', 'search'] });
  const touched = new Set();
  estate.intercept = ({ workload }) => void (workload && touched.add(workload.name));
  await estate.invoke(SURGE);
  expect([...touched]).toEqual(['billing']);
});

test("a surge's invocation does not stay for the next sample, which brings its own", async () => {
  const estate = await surging({ sampleEvery: '10s' });
  await estate.invoke(SURGE);
  const before = estate.clock.now;
  await estate.invoke(SURGE);
  expect([estate.actions.length, estate.clock.now]).toEqual([1, before]);
});
