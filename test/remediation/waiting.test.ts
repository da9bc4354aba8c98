// A refusal that will pass is waited for, and paged if it does not. Only a lasting one leads to a harsher action.

import { MINUTE, SECOND } from '../simulator/clock';
import { Estate } from '../simulator/estate';
import { pagesOf } from '../simulator/pages';

const types = (estate: Estate) => estate.actions.map(({ plan }) => plan.type);

test.each(['catchUp', 'degrade', 'skip'] as const)('one task being replaced is no reason to %s', async (harsher) => {
  const estate = await Estate.with({ actions: ['scale', harsher] });
  estate.workloads.billing.replacingUntil = estate.clock.now + 90 * SECOND;
  await estate.tickFor(3);
  expect(types(estate)).toEqual(['scale']);
});

test.each([
  ['its tasks have not joined the group', 'scale', (estate) => Object.assign(estate, { reported: { members: 0 } })],
  [
    'a neighbour cannot be read',
    'scale',
    (estate) => Object.assign(estate.deletedGroups, { audit: { lag: null, diagnosis: 'unknown' } }),
  ],
  [
    'the standby still has a member',
    'catchUp',
    (estate) => Object.assign(estate.kafka.groups.get('standby'), { strayUntil: Infinity }),
  ],
  ['the standby has not stopped', 'catchUp', (estate) => estate.workloads.standby.setDesired(1)],
] as const)('while %s, %s is waited for', async (_, gentler, arrange) => {
  const estate = await Estate.with({ actions: [gentler, 'degrade'] });
  arrange(estate);
  await estate.tickFor(3);
  expect(types(estate)).toEqual([]);
  expect(new Set((await estate.journal()).map(({ verdict }) => verdict))).toEqual(new Set(['wait']));
});

test.each([
  [
    'a task that never starts',
    (estate) => Object.assign(estate.workloads.billing, { replacingUntil: Infinity }),
    'The target runs 3 tasks, and is set to 4.',
  ],
  [
    'a target that cannot be read',
    (estate) => Object.assign(estate, { intercept: ({ name }) => (name === 'describe' ? 'throttle' : undefined) }),
    'describe: throttle',
  ],
])('%s is paged once it has outlasted timeouts.start, and only once', async (_, arrange, cause) => {
  const estate = await Estate.with({ actions: ['scale', 'skip'], patient: true });
  arrange(estate);
  await estate.tickFor(4);
  expect(await pagesOf(estate)).toHaveLength(1);
  await estate.tickFor(20);
  const [, waited, ...more] = await pagesOf(estate);
  expect([waited.title, more, types(estate)]).toEqual([
    expect.stringContaining('no action could start for 4 min'),
    [],
    [],
  ]);
  expect(waited.text).toContain(cause);
});

test('after a stop has timed out, the incident gets no other unless a person asks of their own accord', async () => {
  const estate = await Estate.with({ actions: ['catchUp', 'skip'], limits: { cooldown: '1m', perDay: 1 } });
  estate.billing.lingerMs = 10 * MINUTE;
  await estate.tickFor(15);
  expect(estate.actions).toMatchObject([{ finished: { outcome: 'rolled-back', reason: 'timed-out' } }]);
  const skip = { group: 'billing', action: 'skip', execute: true };
  const approved = await estate.invoke({ ...skip, approval: { incident: 'incident-billing' } });
  expect(approved).toMatchObject({ status: 'refused', reason: 'stop-timed-out' });
  estate.billing.lingerMs = 0;
  expect(await estate.invoke(skip)).toMatchObject({ status: 'done' });
});

test('a broker that refuses logins for a while in mid-stop costs the skip only that time', async () => {
  const estate = await Estate.with({ actions: ['skip'] });
  estate.clock.after(4 * SECOND, () => Object.assign(estate.kafka, { downUntil: estate.clock.now + 10 * SECOND }));
  expect(await estate.invoke({ group: 'billing', action: 'skip', execute: true })).toMatchObject({ status: 'done' });
});

test('a broker that holds nothing of the group stands in the way of no action', async () => {
  const estate = await Estate.with({ actions: ['skip'] });
  estate.kafka.otherBrokerDown = true;
  expect(await estate.invoke({ group: 'billing', action: 'skip', execute: true })).toMatchObject({ status: 'done' });
});

describe.each(['catchUp', 'degrade', 'skip'] as const)('%s waits, though the rule cannot scale,', (action) => {
  test.each([
    [
      'while a task is being replaced',
      (estate) => Object.assign(estate.workloads.billing, { replacingUntil: Infinity }),
    ],
    ['while a task has not joined', (estate) => Object.assign(estate, { reported: { members: 3 } })],
    [
      'when someone has added tasks since the sample',
      (estate) => Object.assign(estate, { reported: { service: { desired: 2, running: 2, deploying: false } } }),
    ],
  ])('%s', async (_, arrange) => {
    const estate = await Estate.with({ actions: [action] });
    arrange(estate);
    await estate.tickFor(2);
    expect([types(estate), (await estate.journal()).at(-1).verdict]).toEqual([[], 'wait']);
  });
});

test('a group that has lost a member for good is still scaled', async () => {
  const estate = Object.assign(await Estate.with({ actions: ['scale'] }), { reported: { members: 3 } });
  await estate.invoke();
  expect(types(estate)).toEqual(['scale']);
});

test('a neighbour that has no partitions to measure holds nothing back', async () => {
  const estate = await Estate.with({ actions: ['scale'] });
  estate.deletedGroups = { audit: { lag: null, type: 'share', coverage: { read: 0, total: 0 } } };
  await estate.invoke();
  expect(types(estate)).toEqual(['scale']);
});
