// Why a group that is committing does not catch up.

import type { Member } from '../../model/snapshot';
import { count, duration, plural, rate } from '../../wording/figures';
import { usualInput } from '../baseline';
import { median } from '../growth';
import type { Row } from '../partitions';
import { isDraining, total } from '../rates';
import { THROUGHPUT } from '../thresholds';
import type { View } from '../view';
import type { DiagnosisRule } from './finding';
import { type Finding, firstFinding, naming } from './finding';

type Cause = Pick<Finding, 'diagnosis' | 'summary'> & { readonly rows?: readonly Row[] };

/** With the rates of the partitions that are behind. */
type Backlog = { readonly view: View; readonly input: number; readonly output: number };

/** In order: the first that applies is the cause. */
const RULES: readonly DiagnosisRule<Cause, Backlog>[] = [slowed, hotPartition, partitionLimit, overloaded];

/** For a group with partitions behind. Undefined while its rates cannot say. */
export function throughput(view: View): Finding | undefined {
  const { behind, rates, rule, lateMs, trend, present } = view;
  const input = total(behind, (row) => row.log.input(rates.from));
  const output = total(behind, view.output);
  if (input === null || output === null || rates.input === null || rates.output === null) return undefined;

  if (isDraining(rates) || isDraining({ input, output })) {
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
  if (isDraining({ input: rates.input, output: rates.input - trend.latest })) return undefined;

  const cause = firstFinding(RULES, { view, input, output }) ?? keepingPace(view);
  // Nobody reads a partition while it changes hands, as when restarted tasks are slow to join.
  if (cause.diagnosis === 'slowed' && view.inIncident && (present.membersChangedAt ?? 0) > rates.from) return undefined;
  const standing = trend.slope !== null && !isDraining({ input, output: input - trend.slope });
  return { rows: behind, ...cause, serious: lateMs > rule.maxTimeLagMs && standing };
}

/** These partitions used to be read faster than they are now, by more than their input has risen. */
function slowed({ view, input, output }: Backlog): Cause | undefined {
  const baseline = view.present.calm;
  const before = usualInput(view, view.behind);
  if (!baseline || before === null) return undefined;
  // Fewer members reading as fast as ever are too few, not slow.
  const members = view.group.members.length;
  const expected = members > 0 && members < baseline.members ? (before * members) / baseline.members : before;
  const sagged = output < THROUGHPUT.slightlySlowedShare * expected && expected - output > input - before;
  if (output >= THROUGHPUT.slowedShare * expected && !sagged) return undefined;
  return {
    diagnosis: 'slowed',
    summary: `Output fell from ${rate(before)} to ${rate(output)} on ${share(view)}, with ${rate(input)} coming in. The consumers have slowed: look at what they call.`,
  };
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

/** No topic that is behind has more partitions than the group has members. */
function partitionLimit({ view }: Backlog): Cause | undefined {
  const members = view.group.members.length;
  const topics = new Set(view.behind.map((row) => row.topic));
  const most = Math.max(...[...topics].map((topic) => view.sample.logs.get(topic)?.length ?? 0));
  if (most > members) return undefined;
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

/** What a member reads when it never runs out of work: the median among those with a backlog. */
export function memberCapacity(view: View): number | undefined {
  const reads = readsByOwner(view);
  const busy = [...new Set(view.behind.flatMap((row) => row.owner ?? []))];
  return median(busy.map((member) => reads.get(member) ?? 0)) || undefined;
}

/** A partition with no known owner stands for itself. */
function readsByOwner(view: View): Map<Member | Row, number> {
  const reads = new Map<Member | Row, number>();
  for (const row of view.rows)
    reads.set(row.owner ?? row, (reads.get(row.owner ?? row) ?? 0) + (view.output(row) ?? 0));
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
