// Why a group that is committing does not catch up.

import type { Member } from '../../model/snapshot';
import { count, duration, plural, rate } from '../../wording/figures';
import { assignmentOf } from '../assignment';
import { usualInput } from '../baseline';
import { median } from '../growth';
import { mayBeDelayed } from '../habits/suspected-delay';
import { isDraining, total } from '../rates';
import type { Row } from '../row';
import { readsBySharer } from '../share-groups';
import { THROUGHPUT } from '../thresholds';
import type { View } from '../view';
import type { DiagnosisRule } from './finding';
import { type Finding, firstFinding, naming } from './finding';

type Cause = Pick<Finding, 'diagnosis' | 'summary'> & { readonly rows?: readonly Row[] };

/** With the rates of the partitions that are behind. */
type Backlog = { readonly view: View; readonly input: number; readonly output: number };

/** In order: the first that applies is the cause. */
const RULES: readonly DiagnosisRule<Cause, Backlog>[] = [slowed, hotPartition, partitionLimit, overloaded];
/** Any number of a share group's members can read one partition. */
const SHARE_GROUP_RULES: typeof RULES = [slowed, overloaded];

/** For a group with partitions behind. Undefined while its rates cannot say. */
export function throughput(view: View): Finding | undefined {
  const { behind, rates, rule, lateMs, trend, present, waveMs, timing } = view;
  const input = total(behind, (row) => row.log.input(rates.from));
  const output = total(behind, view.output);
  if (input === null || output === null || rates.input === null || rates.output === null) return undefined;

  // A partition of which nothing is read is not slow. Whether it is stuck will show.
  if (output === 0 && behind.every((row) => row.intervalMs > timing.leastRateSpan)) return undefined;
  if (mayBeDelayed(view)) {
    const summary = `Records are read when they are about ${duration(view.oldestMs / 1000)} old, however many arrive. That may be a deliberate delay.`;
    return { diagnosis: 'behind', summary, serious: lateMs > rule.maxTimeLagMs && trend.slope !== null, rows: behind };
  }
  if (isDraining(rates) || isDraining({ input, output })) {
    const hidden = sinkingMembers(view);
    if (hidden) return hidden;
    const rewound = present.rewoundAt !== undefined;
    const drain = duration(Number(view.lag) / Math.max(rates.output - rates.input, output - input));
    return {
      diagnosis: rewound ? 'rewound' : 'catching-up',
      summary: `${rewound ? 'Offsets were moved back, and the' : 'The'} backlog is draining: ${rate(rates.input)} in, ${rate(rates.output)} out, about ${drain} to go.`,
      serious: false,
      rows: behind,
    };
  }
  // While a group turns the corner its average passes through "only just keeping pace", which it never was.
  if (!waveMs && isDraining({ input: rates.input, output: rates.input - trend.latest })) return undefined;

  const cause = firstFinding(view.share ? SHARE_GROUP_RULES : RULES, { view, input, output }) ?? keepingPace(view);
  // Nobody reads a partition while it changes hands, as when restarted tasks are slow to join.
  if (cause.diagnosis === 'slowed' && view.inIncident && (present.membersChangedAt ?? 0) > rates.from) return undefined;
  const standing = !!waveMs || (trend.slope !== null && !isDraining({ input, output: input - trend.slope }));
  const slowing = cause.diagnosis === 'slowed' && (trend.sustained || lateMs > timing.stallTimeout);
  const serious = slowing
    ? lateMs > THROUGHPUT.slowedLateShare * rule.maxTimeLagMs
    : standing && lateMs > rule.maxTimeLagMs;
  return { rows: behind, ...cause, serious };
}

/** The cause on some of a group's partitions, taken alone, if they receive clearly more than is read from them. */
export function sinking(view: View, rows: readonly Row[]): Finding | undefined {
  const input = total(rows, (row) => row.log.input(view.rates.from));
  const output = total(rows, view.output);
  if (!input || output === null || input <= THROUGHPUT.overloadRatio * output) return undefined;
  const part = { ...view, behind: rows, rates: { ...view.rates, input, output } };
  const cause = firstFinding(view.share ? SHARE_GROUP_RULES : RULES, { view: part, input, output });
  const serious = rows.some((row) => row.dueAgeMs - row.allowedMs > view.rule.maxTimeLagMs);
  return cause && { rows, ...cause, serious };
}

/** Members that fall further behind while the others' backfill drains. */
function sinkingMembers(view: View): Finding | undefined {
  const { behind, rates, present, now, timing } = view;
  if (now - Math.max(rates.from, present.membersChangedAt ?? 0) < timing.rateSpan - timing.suspicion) return undefined;
  const [reads, receives] = [readsByOwner(view), readsByOwner(view, (row) => row.log.input(rates.from))];
  const isSlow = ({ owner }: Row): boolean =>
    owner !== undefined && (reads.get(owner) ?? 0) < THROUGHPUT.sinkingShare * (receives.get(owner) ?? 0);
  const finding = sinking(view, behind.filter(isSlow));
  return finding?.serious ? finding : undefined;
}

/** These partitions used to be read faster than they are now, by more than their input has risen. */
function slowed({ view, input, output }: Backlog): Cause | undefined {
  const baseline = view.present.calm;
  const before = usualInput(view, view.behind);
  if (!baseline || before === null) return undefined;
  // Fewer members reading as fast as ever are too few, not slow.
  const members = view.group.members.length;
  const expected = members > 0 && members < baseline.members ? (before * members) / baseline.members : before;
  const sagged =
    output < THROUGHPUT.slightlySlowedShare * expected && expected - output > input - before && !isAtCapacity(view);
  if (output >= THROUGHPUT.slowedShare * expected && !sagged) return undefined;
  return {
    diagnosis: 'slowed',
    summary: `Output fell from ${rate(before)} to ${rate(output)} on ${share(view)}, with ${rate(input)} coming in. The consumers have slowed: look at what they call.`,
  };
}

/** The members that are behind read as much as they ever did, and have only shared it out differently. */
function isAtCapacity(view: View): boolean {
  const [reads, capacity] = [readsByOwner(view), view.present.memberCapacity ?? Number.POSITIVE_INFINITY];
  return view.behind.every((row) => (reads.get(row.owner ?? row) ?? 0) >= THROUGHPUT.slightlySlowedShare * capacity);
}

/** Each member that is behind holds a partition that gets far more than its share, and more than the member reads. */
function hotPartition({ view }: Backlog): Cause | undefined {
  const { rows, behind, rates } = view;
  const input = (row: Row): number => row.log.input(rates.from) ?? 0;
  const typical = new Map<string, number>();
  for (const { topic } of behind) {
    if (!typical.has(topic)) typical.set(topic, median(rows.filter((row) => row.topic === topic).map(input)));
  }
  const reads = readsByOwner(view);

  const hot = behind.filter(
    (row) =>
      input(row) > THROUGHPUT.hotRatio * (typical.get(row.topic) ?? 0) &&
      input(row) >= THROUGHPUT.hotShare * (reads.get(row.owner ?? row) ?? 0),
  );
  const burdened = new Set(hot.map((row) => row.owner ?? row));
  if (!behind.every((row) => burdened.has(row.owner ?? row))) return undefined;
  const hottest = hot.sort((a, b) => input(b) - input(a))[0];
  if (!hottest) return undefined;
  return {
    diagnosis: 'hot-partition',
    summary: `${naming(hot)} cannot be read fast enough by one member: ${rate(input(hottest))} in and ${rate(view.output(hottest) ?? 0)} out, where a typical partition gets ${rate(typical.get(hottest.topic) ?? 0)}. The other members keep up.`,
    rows: hot,
  };
}

/** No member that is behind holds partitions that the assignor could give to two. */
function partitionLimit({ view }: Backlog): Cause | undefined {
  const { rows, behind, group } = view;
  const topics = new Set(behind.map((row) => row.topic));
  const most = Math.max(...[...topics].map((topic) => view.sample.logs.get(topic)?.length ?? 0));
  const assignment = assignmentOf(rows);
  const together = assignment === 'across-topics' ? rows : rows.filter(({ topic }) => topics.has(topic));
  const slow = new Set(behind.map(({ owner }) => owner));
  const shares = together.flatMap(({ owner, topic }) =>
    owner && slow.has(owner) ? [assignment === 'across-topics' ? owner.id : `${topic} ${owner.id}`] : [],
  );
  if (assignment ? new Set(shares).size < shares.length : most > group.members.length) return undefined;
  return {
    diagnosis: 'partition-limit',
    summary: `${flow(view)} Each of ${plural(most, 'partition')} already has its own member, so more tasks cannot help.`,
  };
}

function overloaded({ view, input, output }: Backlog): Cause | undefined {
  if (input <= THROUGHPUT.overloadRatio * output && !view.trend.sustained) return undefined;
  const before = usualInput(view, view.rows);
  const rose = before !== null && (view.rates.input ?? 0) > THROUGHPUT.inputRoseRatio * before;
  return { diagnosis: 'overloaded', summary: `${flow(view)}${rose ? ` Input was ${rate(before)} before.` : ''}` };
}

function keepingPace(view: View): Cause {
  return {
    diagnosis: 'behind',
    summary: `${flow(view)} At that pace a backlog ${duration(view.lateMs / 1000)} old will never be gone.`,
  };
}

/** A partition with no known owner stands for itself. */
export function readsByOwner(view: View, rateOf: View['output'] = view.output): Map<Member | Row, number> {
  if (view.share) return readsBySharer(view, view.rows, rateOf);
  const reads = new Map<Member | Row, number>();
  for (const row of view.rows) reads.set(row.owner ?? row, (reads.get(row.owner ?? row) ?? 0) + (rateOf(row) ?? 0));
  return reads;
}

/** The whole group's, since the partitions that are behind may only be the first to show it. */
function flow(view: View): string {
  return `${rate(view.rates.input ?? 0)} is coming in and ${rate(view.rates.output ?? 0)} going out, with a backlog on ${share(view)}.`;
}

function share({ behind, rows }: View): string {
  return behind.length === rows.length
    ? `all ${plural(rows.length, 'partition')}`
    : `${count(behind.length)} of ${plural(rows.length, 'partition')}`;
}
