// The state of a whole deployment, as the dashboard's widget, the report and `lagwarden status` all show it.

import type { Config, Diagnosis, Mode } from '../model/config';
import { type ActionRecord, type Ledger, type Override, type Pause, underWay } from '../model/ledger';
import { ruleFor } from '../model/matching';
import type { RemoteWriteFailure } from '../model/prometheus';
import type { Gap, GroupStatus } from '../model/status';
import { covers, pauseFor, readPauses, readSilences, type Silence } from '../store/controls';
import { readLedgers } from '../store/ledgers';
import { readRemoteWriteFailures } from '../store/remote-writes';
import { readStatuses, type ShardStatus } from '../store/statuses';
import type { Table } from '../store/table';
import { mergedGaps } from './gaps';

/** One late sample is ordinary. Below a minute, the gap between two invocations sets the pace. */
const STALE_AFTER_SAMPLES = 3;
const MIN_STALE_MS = 120_000;

export interface Overview {
  readonly name: string;
  readonly time: number;
  readonly clusters: readonly ClusterRow[];
  /** Worst first. */
  readonly groups: readonly GroupRow[];
  /** How many groups are not listed because they have no open incident. */
  readonly leftOut?: number;
  readonly pauses: readonly Pause[];
  readonly silences: readonly Silence[];
  readonly loans: readonly { readonly target: string; readonly loan: Override }[];
  readonly underWay: readonly { readonly target: string; readonly action: ActionRecord }[];
}

export interface ClusterRow {
  readonly cluster: string;
  /** Of the shard that reported longest ago. Null until every shard has. */
  readonly sampledAt: number | null;
  readonly stale: boolean;
  readonly alarm: boolean;
  readonly outageSince?: number;
  readonly gaps: readonly Gap[];
  readonly remoteWriteFailure?: RemoteWriteFailure;
}

export interface GroupRow {
  readonly status: GroupStatus;
  readonly mode: Mode;
  readonly stale: boolean;
  readonly paused: boolean;
  readonly silenced: boolean;
  readonly tone: Tone;
}

/** From worst to best. */
const TONES = ['danger', 'trouble', 'unknown', 'recovering', 'fine', 'idle'] as const;
export type Tone = (typeof TONES)[number];

export interface Readings {
  readonly shards: readonly ShardStatus[];
  /** By cluster. */
  readonly remoteWriteFailures?: ReadonlyMap<string, RemoteWriteFailure>;
  readonly ledgers: ReadonlyMap<string, Ledger>;
  readonly pauses: readonly Pause[];
  readonly silences?: readonly Silence[];
}

/** Without `cluster`, everything. */
export interface Scope {
  readonly cluster?: string;
  readonly group?: string;
}

export async function readReadings(table: Table, now: number, cluster?: string): Promise<Readings> {
  const [shards, ledgers, pauses, silences] = await Promise.all([
    readStatuses(table, cluster),
    readLedgers(table),
    readPauses(table, now),
    readSilences(table, now),
  ]);
  return { shards, remoteWriteFailures: await readRemoteWriteFailures(table, shards), ledgers, pauses, silences };
}

export function overviewOf(config: Config, readings: Readings, now: number, scope: Scope = {}): Overview {
  const inScope = ({ cluster, group }: Scope) => agree(cluster, scope.cluster) && agree(group, scope.group);
  const isStale = ({ time, sampleEveryMs }: ShardStatus) =>
    now - time > Math.max(STALE_AFTER_SAMPLES * sampleEveryMs, MIN_STALE_MS);
  const names = Object.keys(config.clusters).filter((cluster) => inScope({ cluster }));
  const shards = readings.shards.filter(({ cluster }) => names.includes(cluster));
  const { group } = scope;
  const applies = (pause: Pause): boolean =>
    group === undefined ? inScope(pause) : names.some((cluster) => covers(pause, { cluster, group }));
  const [pauses, silences] = [readings.pauses.filter(applies), readings.silences?.filter(applies) ?? []];

  const clusters = names.map((cluster): ClusterRow => {
    const own = shards.filter((shard) => shard.cluster === cluster);
    const complete = own.some(({ shards: count }) => own.filter((shard) => shard.shards === count).length === count);
    const outages = own.flatMap(({ outageSince }) => outageSince ?? []);
    return {
      cluster,
      sampledAt: complete ? Math.min(...own.map(({ time }) => time)) : null,
      stale: !complete || own.some(isStale),
      alarm: own.some(({ alarm }) => alarm),
      outageSince: outages.length > 0 ? Math.min(...outages) : undefined,
      gaps: mergedGaps(own),
      remoteWriteFailure: config.prometheus && readings.remoteWriteFailures?.get(cluster),
    };
  });

  const groups = shards.flatMap((shard) =>
    shard.groups.filter(inScope).map((status): GroupRow => {
      const { cluster, group } = status;
      const stale = isStale(shard);
      const tone = toneOf(status.diagnosis, status.severity);
      return {
        status,
        mode: ruleFor(config, cluster, group)?.mode ?? 'observe',
        stale,
        paused: pauseFor(pauses, cluster, group) !== undefined,
        silenced: silences.some((silence) => covers(silence, status)),
        // A stale sample cannot show that a group is well.
        tone: stale && status.severity === 0 ? 'unknown' : tone,
      };
    }),
  );

  const ledgers = [...readings.ledgers];
  return {
    name: config.name,
    time: now,
    clusters,
    groups: groups.sort(worstFirst),
    pauses,
    silences,
    loans: ledgers.flatMap(([target, { loans }]) =>
      loans
        .filter(({ borrowers }) => borrowers.length === 0 || borrowers.some(inScope))
        .map((override) => ({ target, loan: override })),
    ),
    underWay: ledgers.flatMap(([target, ledger]) => {
      const action = underWay(ledger);
      return action && inScope(action) ? [{ target, action }] : [];
    }),
  };
}

function toneOf(diagnosis: Diagnosis, severity: number): Tone {
  if (severity === 2) return 'danger';
  if (severity === 1) return 'trouble';
  if (diagnosis === 'unknown') return 'unknown';
  if (diagnosis === 'inactive') return 'idle';
  return diagnosis === 'healthy' ? 'fine' : 'recovering';
}

export function isOpen({ incident }: GroupStatus): boolean {
  return incident !== undefined && !incident.closed;
}

/** Whether anything needs a person, or cannot be vouched for. */
export function hasFinding({ clusters, groups, underWay }: Overview): boolean {
  return (
    clusters.some(
      ({ stale, alarm, outageSince, gaps }) => stale || alarm || outageSince !== undefined || gaps.length > 0,
    ) ||
    clusters.some(({ remoteWriteFailure }) => remoteWriteFailure) ||
    groups.some(({ status }) => isOpen(status)) ||
    underWay.some(({ action }) => action.heldSince !== undefined)
  );
}

function agree(a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined || a === b;
}

function worstFirst(a: GroupRow, b: GroupRow): number {
  const [x, y] = [a.status, b.status];
  return (
    TONES.indexOf(a.tone) - TONES.indexOf(b.tone) ||
    (y.timeLagSeconds ?? 0) - (x.timeLagSeconds ?? 0) ||
    Number((y.lag ?? 0n) - (x.lag ?? 0n)) ||
    (`${x.cluster}/${x.group}` < `${y.cluster}/${y.group}` ? -1 : 1)
  );
}
