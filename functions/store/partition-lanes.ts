// What a group's past holds for each partition. There is too much of it to go through columns.ts value by value.

import type { EndOffsets } from '../diagnosis/end-offsets';
import type { Cursors, GroupPast } from '../diagnosis/history';
import { CommitsReader, CommitsWriter } from './commit-lanes';
import type { LanesReader, LanesWriter } from './lanes';
import type { VarintReader, VarintWriter } from './varints';

export type ByPartition = Pick<Cursors, 'committed' | 'movedAt' | 'waits'>;
type Waits = readonly number[];

export class PartitionsWriter {
  private readonly commits: CommitsWriter;
  private readonly lanes: Lanes<VarintWriter>;
  private lastWaits: Waits = [];

  constructor(lanes: LanesWriter, ends: EndOffsets) {
    this.commits = new CommitsWriter(lanes, ends);
    this.lanes = lanesOf(lanes);
  }

  cursors(topic: string, { committed, movedAt, waits }: ByPartition, readAt: number): void {
    const { counts, moves } = this.lanes;
    this.commits.write(topic, committed);
    counts.unsigned(movedAt.length);
    movedAt.forEach((time, partition) => {
      moves.signed((movedAt[partition - 1] ?? readAt) - time);
    });
    counts.unsigned(waits ? waits.length + 1 : 0);
    for (const list of waits ?? []) this.waits(list);
  }

  trail({ trail, cursors, readAt }: GroupPast): void {
    const { counts, trails } = this.lanes;
    counts.unsigned(trail.length);
    for (const { time, committed } of trail) {
      counts.signed(readAt - time);
      for (const [topic, latest] of cursors) {
        const commits = committed.get(topic) ?? [];
        counts.unsigned(commits.length);
        for (const [partition, commit] of commits.entries()) trails.offset(commit, latest.committed[partition] ?? 0n);
      }
    }
  }

  /** A partition mostly waits as the one before it does, and zero says so. */
  private waits(list: Waits): void {
    const [{ waitCounts, waits }, last] = [this.lanes, this.lastWaits];
    const same = list === last || (list.length === last.length && list.every((wait, index) => wait === last[index]));
    waitCounts.unsigned(same ? 0 : list.length + 1);
    if (!same) for (const [index, wait] of list.entries()) waits.signed(wait - (last[index] ?? 0));
    this.lastWaits = list;
  }
}

export class PartitionsReader {
  private readonly commits: CommitsReader;
  private readonly lanes: Lanes<VarintReader>;
  /** Equal lists share one array. A list for each partition would take more memory than all the rest of history. */
  private readonly knownWaits = new Map<string, Waits>();
  private lastWaits: Waits = this.shared([]);

  constructor(lanes: LanesReader, ends: EndOffsets) {
    this.commits = new CommitsReader(lanes, ends);
    this.lanes = lanesOf(lanes);
  }

  cursors(topic: string, readAt: number): ByPartition {
    const { counts, moves } = this.lanes;
    const committed = this.commits.read(topic);
    let time = readAt;
    const movedAt = counts.list(() => {
      time -= moves.signed();
      return time;
    });
    const length = counts.unsigned() - 1;
    return { committed, movedAt, waits: length < 0 ? undefined : Array.from({ length }, () => this.waits()) };
  }

  trail(cursors: GroupPast['cursors'], readAt: number): GroupPast['trail'] {
    const { counts, trails } = this.lanes;
    const near = ({ committed }: Cursors): Cursors['committed'] =>
      counts.list((partition) => trails.offset(committed[partition] ?? 0n));
    return counts.list(() => ({
      time: readAt - counts.signed(),
      committed: new Map([...cursors].map(([topic, latest]) => [topic, near(latest)])),
    }));
  }

  private waits(): Waits {
    const [{ waitCounts, waits }, last] = [this.lanes, this.lastWaits];
    const length = waitCounts.unsigned() - 1;
    if (length >= 0) this.lastWaits = this.shared(Array.from({ length }, (_, at) => waits.signed() + (last[at] ?? 0)));
    return this.lastWaits;
  }

  private shared(list: Waits): Waits {
    const known = this.knownWaits.get(String(list));
    if (!known) this.knownWaits.set(String(list), list);
    return known ?? list;
  }
}

type Lanes<Lane> = Readonly<Record<'counts' | 'moves' | 'waitCounts' | 'waits' | 'trails', Lane>>;

function lanesOf<Lane>(from: { lane(): Lane }): Lanes<Lane> {
  return { counts: from.lane(), moves: from.lane(), waitCounts: from.lane(), waits: from.lane(), trails: from.lane() };
}
