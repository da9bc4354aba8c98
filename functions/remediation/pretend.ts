// What a plan would leave in the ledger had it been carried out at once, and worked.

import type { Situation } from '../model/decision';
import { lagOf } from '../model/lag';
import { type ActionRecord, isSameGroup, type Ledger, type Override, overrideOf } from '../model/ledger';
import type { Plan } from '../model/plan';
import { isUnreadable, type OffsetRange, type Snapshot } from '../model/snapshot';
import { DAY } from '../model/time';

const WEEK = 7 * DAY;

/** `tasks` is the target's new count, if that changed. */
export function pretend(
  situation: Situation,
  ledger: Ledger,
  plan: Plan,
  snapshot: Snapshot,
): { ledger: Ledger; tasks?: number } {
  const { now, status, target } = situation;
  const ranges = 'topics' in plan ? backlogOf(snapshot, status.group, plan.topics) : undefined;
  const lent = overrideOf(ledger, 'tasks');
  const yielded = plan.type === 'return' && plan.loan === 'tasks' && target?.desired !== lent?.ours;
  const record: ActionRecord = {
    id: `${status.incident?.id ?? 'return'}-${ledger.actions.length + 1}`,
    cluster: status.cluster,
    group: status.group,
    incident: status.incident?.id,
    plan,
    requestedBy: 'dry run',
    manual: false,
    startedAt: now,
    ranges,
    finished: { at: now, outcome: 'done', reason: yielded ? 'yielded' : 'assumed', sentence: 'Taken as done.' },
  };
  const kind = plan.type === 'return' ? plan.loan : LOAN_KINDS[plan.type];
  const override = yielded ? undefined : loanAfter(situation, ledger, plan, ranges ?? []);
  const overrides = [...ledger.loans.filter((other) => other.kind !== kind), ...(override ? [override] : [])];
  const tasks = kind !== 'tasks' || yielded ? undefined : override?.kind === 'tasks' ? override.ours : lent?.original;
  return {
    ledger: {
      ...ledger,
      actions: [...ledger.actions.filter(({ startedAt }) => now - startedAt < WEEK), record],
      loans: overrides,
    },
    tasks: tasks === target?.desired ? undefined : tasks,
  };
}

const LOAN_KINDS: Partial<Record<Plan['type'], Override['kind']>> = {
  scale: 'tasks',
  boost: 'boost',
  degrade: 'degrade',
  catchUp: 'standby',
};

function loanAfter(
  { now, status, rule }: Situation,
  ledger: Ledger,
  plan: Plan,
  ranges: readonly OffsetRange[],
): Override | undefined {
  const requester = { cluster: status.cluster, group: status.group };
  if (plan.type === 'scale' || (plan.type === 'return' && plan.loan === 'tasks')) {
    const earlier = overrideOf(ledger, 'tasks');
    const original = earlier?.original ?? ('from' in plan ? plan.from : 0);
    const others = earlier?.borrowers.filter((other) => !isSameGroup(other, requester)) ?? [];
    const requesters = [...others, { ...requester, tasks: plan.tasks ?? original }].filter(
      ({ tasks }) => tasks > original,
    );
    const ours = Math.max(...requesters.map(({ tasks }) => tasks));
    return requesters.length > 0
      ? { kind: 'tasks', since: earlier?.since ?? now, original, ours, borrowers: requesters }
      : undefined;
  }
  if (plan.type === 'boost' || plan.type === 'degrade') {
    const { parameter = '', value = '', restart = false } = rule.actions[plan.type] ?? {};
    return { kind: plan.type, since: now, parameter, original: '', ours: value, restart, borrowers: [requester] };
  }
  const standby = rule.actions.catchUp?.standby;
  if (plan.type !== 'catchUp' || !standby) return undefined;
  const progress = { ranges, remaining: remainingOf(ranges), progressedAt: now };
  return {
    kind: 'standby',
    since: now,
    ...standby,
    original: 0,
    ours: standby.tasks,
    ...progress,
    borrowers: [requester],
  };
}

/** A standby that the trace does not show is taken to have done its work. */
export function withStandbyProgress(ledger: Ledger, { groups }: Snapshot): Ledger {
  const override = overrideOf(ledger, 'standby');
  if (!override) return ledger;
  const committed = groups.get(override.group)?.committed;
  const remaining = committed
    ? remainingOf(override.ranges, ({ topic, partition }) => committed.get(topic)?.[partition])
    : 0n;
  const others = ledger.loans.filter((other) => other !== override);
  return { ...ledger, loans: remaining > 0n ? [...others, { ...override, remaining }] : others };
}

function remainingOf(ranges: readonly OffsetRange[], commitOf?: (range: OffsetRange) => bigint | undefined): bigint {
  return ranges.reduce(
    (sum, range) => sum + lagOf({ start: range.from, end: range.to, stable: range.to }, commitOf?.(range) ?? 0n),
    0n,
  );
}

function backlogOf(snapshot: Snapshot, group: string, topics: readonly string[]): OffsetRange[] {
  return topics.flatMap((topic) =>
    (snapshot.topics.get(topic)?.partitions ?? []).flatMap((offsets, partition) => {
      const from = snapshot.groups.get(group)?.committed.get(topic)?.[partition];
      return from === undefined || isUnreadable(offsets) || from >= offsets.end
        ? []
        : [{ topic, partition, from, to: offsets.end }];
    }),
  );
}
