// A schedule: an estate, who invokes the remediator and when, and what goes wrong at which of its calls.

import fc from 'fast-check';
import { ACTION_TYPES } from '../../functions/model/config';
import { DAY, HOUR } from '../../functions/model/time';
import { MINUTE, SECOND, START } from './clock';
import { BACKLOG, type Call, Estate, type Fault } from './estate';
import { RATE } from './kafka';
import { Promises } from './promises';
import { deletedGroup, gapsElsewhere } from './sampled';
import { KINDS } from './workload';

const FAULTS: Fault[] = ['throttle', 'lost-reply', 'late', 'crash-before', 'crash-after'];
const SIDE_EFFECTS: Call['name'][] = ['count', 'scaling', 'restart', 'evict', 'copy', 'commit', 'parameter'];

/** What others do, at any moment. */
const EVENTS: Record<string, (estate: Estate, promises: Promises) => unknown> = {
  'someone sets the count': (_, promises) => promises.someoneSetsCount(23),
  'someone sets zero': (_, promises) => promises.someoneSetsCount(0),
  'someone sets the parameters': (_, promises) => promises.someoneSetsParameters(),
  'someone deploys': (_, promises) => promises.someoneDeploys(),
  'someone pauses': (estate, promises) => promises.forbid(estate.pause({ cluster: 'main', group: 'billing' })),
  'the mode becomes observe': (estate, promises) => promises.forbid(estate.deploy({ mode: 'observe' })),
  'the rule is removed': (estate, promises) => promises.forbid(estate.deploy({ removed: true })),
  'a consumer joins': ({ billing, clock }) => Object.assign(billing, { strayUntil: clock.now + 12 * SECOND }),
  'the brokers fail': ({ kafka, clock }) => Object.assign(kafka, { downUntil: clock.now + 40 * SECOND }),
  'Auto Scaling wakes': (_, promises) => promises.autoScalingWakes(),
  'the idle partition wakes': ({ kafka }) => kafka.wakeIdle(),
  'another tick': (estate) => estate.start({ tick: true }).catch(() => undefined),
  'an operator restores': (estate) => estate.startRestore().catch(() => undefined),
};

/** How things stand from the start. */
const QUIRKS: Record<string, (estate: Estate, promises: Promises) => unknown> = {
  'a member lingers': ({ billing }) => Object.assign(billing, { lingerMs: 14 * SECOND }),
  'a consumer assigns itself': ({ billing }) => Object.assign(billing, { selfAssigned: true }),
  'the consumers keep their own position': ({ billing }) => Object.assign(billing, { keepsOwnPosition: true }),
  'the standby cannot read': ({ kafka }) => Object.assign(kafka.groups.get('standby'), { hung: true }),
  'a partition is denied': ({ kafka }) => Object.assign(kafka, { denied: 'clicks/0' }),
  "ECS's reads trail": ({ workloads }) => Object.assign(workloads.billing, { readsTrailMs: 2 * SECOND }),
  'the neighbour is in trouble too': (estate) => estate.troubled.push('audit'),
  'another service is in trouble too': (estate) => estate.troubled.push('search'),
  'a neighbour has no commit': (_, promises) => promises.unanchor('audit'),
  'a partition has no commit': (_, promises) => promises.unanchor('billing'),
  'the samples are stale': (_, promises) => promises.spoilSamples({ time: START - 10 * MINUTE }),
  'the samples are partial': (_, promises) => promises.spoilSamples({ lag: null }),
  'the alarm is off': (estate) => Object.assign(estate, { alarmsFiring: false }),
  "the alarms' actions are disabled": (estate) => Object.assign(estate, { alarmsDisabled: true }),
  'automation is paused': (estate, promises) => promises.forbid(estate.pause(), -Infinity),
};

/** What the world is like besides, at most one to a schedule. `variant` chooses between two forms of each. */
const WORLDS: Record<string, (estate: Estate, promises: Promises, variant: boolean) => unknown> = {
  'nothing unusual': () => undefined,
  'a partition has been idle for days': (estate, _, variant) => {
    Object.assign(estate.kafka.retention, { refunds: 7 * DAY });
    return wakeInMidAction(estate, variant ? 'audit' : 'billing', 1);
  },
  'an idle partition wakes as things are put back': (estate) => {
    estate.kafka.idleRecords.push(START - 3 * DAY);
    return wakeInMidAction(estate, 'billing', 2);
  },
  'a partition has been quiet for an hour': (estate, _, variant) => {
    if (variant) estate.kafka.idleRecords.push(START - HOUR);
    else Object.assign(estate.kafka.retention, { refunds: HOUR });
    return wakeInMidAction(estate, 'billing', 1);
  },
  'the consumers reset to the earliest offset': (estate) => {
    for (const group of estate.kafka.groups.values()) group.resetsToEarliest = true;
    redeploy(estate, { offsetReset: 'earliest' });
    return wakeInMidAction(estate, 'billing', 1);
  },
  'retention is just behind the consumers': ({ kafka, clock }) => {
    const groups = [...kafka.groups.values()].filter(({ topics }) => topics.includes('payments'));
    const backlog = Math.max(BACKLOG, ...groups.map(({ commits }) => kafka.end - commits.get('payments/0')));
    for (const group of groups) group.speed = RATE;
    clock.after(0, () => Object.assign(kafka.retention, { payments: (backlog / RATE + 4) * SECOND }));
  },
  'someone deletes records during a stop': (estate) =>
    afterChange(estate, 1, 5 * SECOND, () => {
      const { kafka, workloads } = estate;
      kafka.advance();
      if (workloads.billing.desired === 0) kafka.deleted.set('payments/0', kafka.end - BACKLOG / 2);
    }),
  'a task is being replaced': (estate) => {
    const { actions, kind } = estate.setup;
    // A mapping does not show its pollers, and a restart is for another diagnosis than a scale.
    if (kind === 'mapping' || actions.includes('restart')) return undefined;
    estate.workloads.billing.replacingUntil = estate.clock.now + 50 * SECOND;
    return redeploy(estate, { actions: [...new Set(['scale' as const, ...actions])] });
  },
  'someone sets the original count': (estate, promises) =>
    estate.clock.after(25 * SECOND, () => {
      const idle = !estate.itemOf(estate.workloads.billing)?.progress;
      if (idle && estate.loans.some(({ kind }) => kind === 'tasks')) promises.someoneSetsCount(4);
    }),
  'a surge has set off no alarm yet': (estate, _, variant) => {
    Object.assign(estate, { surging: ['billing'], alarmsFiring: false });
    return redeploy(estate, { early: variant });
  },
  'the dead-letter topic loses a write': ({ kafka }) => Object.assign(kafka.deadLetters, { losing: 1 }),
  'other groups have gaps': (estate) => {
    estate.reportedOfCluster = gapsElsewhere();
    estate.kafka.otherBrokerDown = true;
  },
};

function redeploy(estate: Estate, changes: Partial<Estate['setup']>) {
  Object.assign(estate.setup, changes);
  return estate.deploy();
}

/** After the nth change to the service from now on. Its tasks take three seconds to stop or rebalance. */
function afterChange(estate: Estate, nth: number, ms: number, act: () => unknown) {
  const { witness, workloads } = estate;
  let left = nth;
  estate.witness = (call, effect) => {
    const { changes } = workloads.billing;
    const result = witness(call, effect);
    if (workloads.billing.changes !== changes && --left === 0) estate.clock.after(ms, act);
    return result;
  };
}

function wakeInMidAction(estate: Estate, group: string, nth: number) {
  estate.kafka.advance();
  estate.kafka.groups.get(group).subscribeToIdle();
  afterChange(estate, nth, SECOND, () => estate.kafka.wakeIdle());
  // Kafka does not show a topic with no commit for consumers that assign partitions themselves.
  return estate.kafka.groups.get(group).selfAssigned && redeploy(estate, { listsIdle: group });
}

/** A write or a read that fails for an hour, from the moment that the service is stopped or something is lent. */
const OUTAGES: Call['name'][] = ['count', 'scaling', 'describe', 'parameter'];

const oneOf = <T>(values: readonly T[]) => fc.constantFrom(...values);
const upTo = (max: number) => fc.noBias(fc.nat(max));
const few = <T>(item: fc.Arbitrary<T>, maxLength: number) => fc.array(item, { maxLength, size: 'max' });

/** The nth side effect, write of the ledger, or call of any kind, so that the narrow moments are often hit. */
const moment = fc.oneof(
  fc.record({ of: fc.constant('side effects'), nth: upTo(4) }),
  fc.record({ of: fc.constant('ledger writes'), nth: upTo(14) }),
  fc.record({ of: fc.constant('calls'), nth: upTo(150) }),
);

export const schedules = fc.noBias(
  fc.record({
    action: oneOf([...ACTION_TYPES, 'skip', 'catchUp', 'deadLetter', 'undo'] as const),
    kind: oneOf(KINDS),
    mode: fc.oneof({ arbitrary: fc.constant('auto' as const), weight: 12 }, oneOf(['manual', 'observe'] as const)),
    variant: fc.boolean(),
    badRecordAhead: oneOf([0, 0, 2, 20, 100]),
    patient: oneOf([false, false, true]),
    quirks: few(oneOf(Object.keys(QUIRKS)), 2),
    callers: fc.array(fc.record({ by: oneOf(['alarm', 'tick', 'hand']), afterMs: oneOf([0, 0, 40, 3000]) }), {
      minLength: 1,
      maxLength: 3,
    }),
    mishaps: few(
      fc.record({ moment, what: fc.oneof(oneOf(FAULTS), oneOf(Object.keys(EVENTS))), times: oneOf([1, 1, 3, 9]) }),
      3,
    ),
    world: fc.oneof(
      { arbitrary: fc.constant('nothing unusual'), weight: 2 },
      { arbitrary: oneOf(Object.keys(WORLDS)), weight: 2 },
    ),
    outage: fc.oneof({ arbitrary: fc.constant(undefined), weight: 40 }, oneOf(OUTAGES)),
    ending: fc.oneof(
      {
        arbitrary: oneOf(['the incident ends', 'the rule is removed', 'the stack is deleted', 'an operator restores']),
        weight: 8,
      },
      oneOf(['the group is deleted', 'the sampler dies']),
    ),
    jitter: upTo(1_000_000),
  }),
);

export type Schedule = typeof schedules extends fc.Arbitrary<infer Value> ? Value : never;

/** Throws if a promise was broken. Otherwise says how each action ended, and which faults struck which calls. */
export async function play(schedule: Schedule): Promise<string[]> {
  const { kind, mode, variant, patient } = schedule;
  const action = schedule.action === 'undo' ? 'skip' : schedule.action;
  const keep = variant && action === 'skip' ? '10m' : undefined;
  const estate = await Estate.with({ kind, mode, actions: [action], reload: variant, keep, patient });
  const promises = new Promises(estate);
  estate.billing.hung = action === 'restart';

  let request: object = { group: 'billing', action, execute: true };
  if (action === 'deadLetter') {
    const through = estate.block(schedule.badRecordAhead);
    if (variant) request = { ...request, partition: 'orders:0', through };
  }
  if (schedule.action === 'undo') {
    request = { group: 'billing', undo: (await estate.invoke(request)).action ?? 'none', execute: true };
    estate.troubled = [];
  }
  for (const quirk of new Set(schedule.quirks)) QUIRKS[quirk](estate, promises);
  await WORLDS[schedule.world](estate, promises, variant);
  const struck = inflict(schedule, estate, promises);

  await estate.sample();
  const alarm = { Records: [{ Sns: { Message: '{"AlarmName": "lagwarden/main/billing/LagGrowth"}' } }] };
  for (const { by, afterMs } of schedule.callers) {
    const payload = by === 'hand' || schedule.action === 'undo' ? request : by === 'alarm' ? alarm : { tick: true };
    estate.clock.after(afterMs, () => estate.start(payload).catch(() => undefined));
  }
  await estate.clock.pass(60 * SECOND);
  // Long enough for the cooldown to end, when there is a count that must stand.
  await estate.tickFor(schedule.world === 'someone sets the original count' && action === 'scale' ? 7 : 1);

  await end(schedule, estate, promises);
  return [...struck, ...(await promises.verify())];
}

function inflict({ mishaps, jitter, outage }: Schedule, estate: Estate, promises: Promises) {
  let random = jitter;
  estate.latencyMs = () => {
    random = (random * 48_271 + 11) % 2_147_483_647;
    return random % 8 === 0 ? random % 300 : 0;
  };
  const struck: string[] = [];
  const counts = { 'side effects': 0, 'ledger writes': 0, calls: 0 };
  const throttled = new Map<string, number>();
  let failingUntil = 0;
  estate.intercept = (call) => {
    if (outage && !failingUntil && (estate.loans.length > 0 || estate.workloads.billing.desired === 0)) {
      failingUntil = estate.clock.now + HOUR;
      promises.losses.disturbed = true;
      struck.push(`an hour's failure at ${outage}`);
    }
    if (call.name === outage && estate.clock.now < failingUntil) return 'throttle';
    const kinds = [
      'calls',
      SIDE_EFFECTS.includes(call.name) && 'side effects',
      call.name === 'ledger' && 'ledger writes',
    ];
    const due = mishaps.filter(({ moment }) => kinds.includes(moment.of) && counts[moment.of] === moment.nth);
    for (const kind of kinds) if (kind) counts[kind]++;
    for (const { what } of due) {
      EVENTS[what]?.(estate, promises);
      promises.losses.disturbed = true;
      const blinds = FAULTS.includes(what as Fault) && ['kafka', 'table'].includes(call.name);
      promises.losses.blind ||= blinds || what === 'the brokers fail' || what === 'an operator restores';
    }

    const fault = due.find(({ what }) => FAULTS.includes(what as Fault));
    if (fault) struck.push(`${fault.what} at ${call.name}`);
    if (fault?.what === 'throttle') throttled.set(call.name, fault.times);
    if (!throttled.get(call.name)) return fault?.what as Fault;
    throttled.set(call.name, throttled.get(call.name) - 1);
    return 'throttle';
  };
  return struck;
}

/** Mishaps that are still due strike the putting back. After that, the schedule alone must finish the job. */
async function end({ ending, outage, variant }: Schedule, estate: Estate, promises: Promises) {
  estate.troubled = [];
  estate.reported = {};
  promises.calmDown();
  await estate.sample();
  promises.losses.blind ||= ending === 'an operator restores';
  const takesOver = ['the rule is removed', 'the stack is deleted', 'an operator restores'].includes(ending);
  promises.losses.disturbed ||= takesOver && estate.workloads.billing.desired === 0;
  if (ending === 'the rule is removed') await promises.forbid(estate.deploy({ removed: true }));
  if (ending === 'an operator restores') estate.startRestore().catch(() => undefined);
  if (ending === 'the group is deleted') estate.deletedGroups = { billing: deletedGroup(variant) };
  if (ending === 'the sampler dies') estate.samplerDead = true;
  if (ending === 'the stack is deleted') {
    await promises.forbid(estate.deploy({ mode: 'observe' }));
    const reply = await estate.outcomeOf(estate.start({ restore: {} })).catch(() => undefined);
    if (reply && 'held' in reply && reply.held.length === 0)
      promises.requireNothingHeld('when the deploy was let go on');
  }
  const atRest = () => {
    promises.calmDown();
    return promises.isAtRest;
  };
  await estate.tickFor(35, atRest);
  if (!atRest()) {
    const groups = [...estate.kafka.groups.values()];
    const noCommit = groups.some(({ topics, hung, uncommitted }) => topics.includes('refunds') || hung || uncommitted);
    if (ending === 'the group is deleted' && !outage && !noCommit)
      promises.requireNoOverrides('for a group that was deleted');
    await promises.requireTeamPaged(outage && !noCommit && !estate.samplerDead ? `${outage}: throttle` : '');
  }
  // People mend what the pages named.
  promises.anchor();
  estate.samplerDead = false;
  estate.deletedGroups = {};
  await estate.tickFor(60, atRest);
  await estate.settle();
}
