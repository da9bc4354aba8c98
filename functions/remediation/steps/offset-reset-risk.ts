// An action's own look, just before it stops or rebalances a target, at every group that runs there: it refuses what
// `auto.offset.reset` could cost records, and notes where each partition stood so that a loss can be seen afterwards.

import {
  blocks,
  type Disruption,
  describeExpiry,
  describeRisk,
  isDropTolerant,
  longestStopMs,
  quietIfEmpty,
  unusable,
} from '../../diagnosis/offset-reset';
import { isPurged } from '../../diagnosis/rules/retention';
import { RETENTION } from '../../diagnosis/thresholds';
import type { ClusterConfig, Config, Rule } from '../../model/config';
import type { Ledger, Requester } from '../../model/ledger';
import { ruleFor } from '../../model/matching';
import { committedOn, logOf, nameOf, type Place, placesOf } from '../../model/offsets';
import { Refusal } from '../../model/refusal';
import type { Group, LogOffsets, Snapshot } from '../../model/snapshot';
import type { ResetRisk } from '../../model/status';
import type { Position } from '../../store/ledgers';
import { readStatuses } from '../../store/statuses';
import type { Dependencies } from '../dependencies';
import { type GroupUnderRule, runsOn } from '../runner/permission';
import { digestOf } from '../runner/step';
import { firstSince, readWhole } from './readings';

/** They are kept in the ledger's item. Past this, a loss on the partitions furthest from retention is left to the sampler. */
const MAX_POSITIONS = 2_500;

/** One group on the target, as it is now. */
interface Tenant {
  readonly deps: Dependencies;
  readonly cluster: ClusterConfig;
  readonly snapshot: Snapshot;
  readonly name: string;
  readonly group: Group;
  readonly rule: Rule | undefined;
  readonly partitions: readonly (Place & { readonly committed: bigint | undefined; readonly log: LogOffsets })[];
}

/** Gives the idle partitions that it let pass. `also` names groups that ran on the target under a rule that is gone. */
export async function requireSafeToRebalance(
  deps: Dependencies,
  config: Config,
  ledger: Pick<Ledger, 'target'>,
  also: readonly Requester[] = [],
): Promise<Position[]> {
  const tenants = await tenantsOf(deps, config, ledger, also);
  for (const tenant of tenants) await requireCommits(tenant, 'rebalance');
  return positionsOf(tenants).filter(({ committed }) => !committed);
}

/** Also gives the `stuck` partitions of the subject's group, since retention is gaining on a commit that stands still. */
export async function requireSafeToRestart(
  { deps, config, rule, group }: GroupUnderRule,
  ledger: Pick<Ledger, 'target'>,
  stuck: readonly Place[],
): Promise<Position[]> {
  const tenants = await tenantsOf(deps, config, ledger, []);
  for (const tenant of tenants) await requireCommits(tenant, 'rebalance');
  const names = new Set(stuck.map(nameOf));
  const own = tenants.find(({ cluster, name }) => cluster.name === rule.cluster && name === group);
  // From the earliest offset the new tasks would read all that is left, and the sooner the better.
  if (own && rule.offsetReset !== 'earliest' && own.group.type !== 'share') {
    const partitions = own.partitions.filter((place) => names.has(nameOf(place)));
    await requireRetention({ ...own, partitions }, 'restart', rule.timeouts.startMs);
  }
  return positionsOf(tenants).filter(
    (position) => !position.committed || (position.group === group && names.has(nameOf(position))),
  );
}

/** Gives every partition, since retention can pass any commit while the group is stopped. */
export async function requireSafeToStop(
  { deps, config, rule }: GroupUnderRule,
  ledger: Pick<Ledger, 'target'>,
): Promise<Position[]> {
  const tenants = await tenantsOf(deps, config, ledger, []);
  for (const tenant of tenants) await requireCommits(tenant, 'stop');
  for (const tenant of tenants) await requireRetention(tenant, 'stop', longestStopMs(rule.timeouts));
  return positionsOf(tenants);
}

export function membersOf(group: Group | undefined): string | undefined {
  return group?.members.length ? digestOf(group.members.map(({ id }) => id).sort()) : undefined;
}

async function tenantsOf(
  deps: Dependencies,
  config: Config,
  ledger: Pick<Ledger, 'target'>,
  also: readonly Requester[],
): Promise<Tenant[]> {
  const tenants: Tenant[] = [];
  for (const cluster of Object.values(config.clusters)) {
    const rules = config.groups.filter((rule) => rule.cluster === cluster.name && runsOn(rule, ledger));
    const named = [
      ...rules.filter((rule) => !rule.pattern).map((rule) => rule.match),
      ...also.filter((each) => each.cluster === cluster.name).map((each) => each.group),
    ];
    const wants = rules.some((rule) => rule.pattern)
      ? (group: string) => runsOn(ruleFor(config, cluster.name, group), ledger)
      : undefined;
    const topics = rules.flatMap((rule) => rule.topics);
    if (named.length === 0 && !wants) continue;
    const snapshot = await readWhole(deps, cluster, { named: [...new Set(named)], wants, topics });
    for (const [name, group] of snapshot.groups) {
      if (group.state === 'Dead') continue;
      const rule = ruleFor(config, cluster.name, name);
      const partitions = placesOf(snapshot, new Set([...topicsRead(group), ...(rule?.topics ?? [])])).map((place) => ({
        ...place,
        committed: committedOn(group, place),
        log: logOf(snapshot, place),
      }));
      tenants.push({ deps, cluster, snapshot, name, group, rule, partitions });
    }
  }
  return tenants;
}

/** Only a stable group shows which of its commits are left over from topics that it no longer reads. */
function topicsRead({ state, members, committed }: Group): string[] {
  const held = members.flatMap((member) => [...member.assigned.keys(), ...(member.subscribed ?? [])]);
  return state === 'Stable' && held.length > 0 ? held : [...held, ...committed.keys()];
}

async function requireCommits(tenant: Tenant, disruption: Disruption): Promise<void> {
  const { deps, cluster, snapshot, name, rule } = tenant;
  // The broker keeps a share group's place, and moves it no further than the log start.
  if (tenant.group.type === 'share') return;
  let risks = tenant.partitions.flatMap(({ topic, partition, committed, log }): ResetRisk[] => {
    const commit = unusable(committed, log);
    const quietMs = quietIfEmpty(log, snapshot.topics.get(topic)?.retentionMs);
    return commit ? [{ topic, partition, commit, empty: log.end === log.start, quietMs }] : [];
  });
  // A log with records in it is asked whether it has been quiet for as long as would let it pass.
  for (const quietMs of [rule?.windowMs ?? 0, RETENTION.idleMs]) {
    const asked = risks.filter(
      (risk) => !risk.empty && blocks(risk, rule, disruption) && !blocks({ ...risk, quietMs }, rule, disruption),
    );
    const recent = await firstSince(deps, cluster, asked, deps.now() - quietMs);
    const quiet = new Set(asked.filter((_, index) => recent[index] === undefined));
    risks = risks.filter((risk) => blocks(risk, rule, disruption) && !quiet.has(risk));
  }
  const idle = disruption === 'rebalance' && risks.some(({ empty }) => empty) ? await topicsSeenIdle(tenant) : [];
  const risk = risks.find(({ empty, topic }) => !(empty && idle.includes(topic)));
  if (risk) throw new Refusal('side-door', describeRisk(name, risk, disruption));
}

/** An empty log with a short retention cannot show that it has been idle for days, but the sampler may have seen it. */
async function topicsSeenIdle({ deps, cluster, name }: Tenant): Promise<string[]> {
  const shards = await readStatuses(deps.table, cluster.name);
  const status = shards.flatMap(({ groups }) => groups).find(({ group }) => group === name);
  const fresh = status && deps.now() - status.time <= 2 * cluster.sampleEveryMs;
  if (!fresh || status.lag === null || status.unanchored > 0) return [];
  return status.topics.filter(({ leftover }) => !leftover).map(({ topic }) => topic);
}

async function requireRetention(tenant: Tenant, what: 'stop' | 'restart', lastsMs: number): Promise<void> {
  const { deps, cluster, snapshot, name, rule, partitions } = tenant;
  for (const topic of new Set(partitions.map((place) => place.topic))) {
    const retentionMs = snapshot.topics.get(topic)?.retentionMs ?? Number.POSITIVE_INFINITY;
    // Records stamped before this may be deleted before the consumers are back. If it lies ahead, so may new ones.
    const expiring = deps.now() + lastsMs - retentionMs;
    if (isDropTolerant(rule, topic) || expiring <= 0) continue;
    const own = partitions.filter((place) => place.topic === topic);
    const unread = own.filter(({ committed, log }) => committed !== undefined && committed < log.end);
    const kept = await firstSince(deps, cluster, unread, expiring);
    const doomed =
      retentionMs < lastsMs
        ? own[0]
        : unread.find(({ committed = 0n, log }, index) => (kept[index] ?? log.end) > committed);
    if (doomed) throw new Refusal('retention-first', describeExpiry(name, doomed, what, lastsMs));
  }
}

/** Those with no usable commit first, then those nearest to their log start. */
function positionsOf(tenants: readonly Tenant[]): Position[] {
  return tenants
    .filter(({ group }) => group.type !== 'share')
    .flatMap(({ cluster, name, group, rule, partitions }) => {
      const who = { cluster: cluster.name, group: name, members: membersOf(group) };
      return partitions.flatMap(({ topic, partition, committed, log }) => {
        const usable = unusable(committed, log) === undefined;
        if (usable ? isPurged({ topic }) : rule?.offsetReset === 'earliest') return [];
        const offset = usable ? (committed ?? 0n) : log.end;
        const position = { ...who, topic, partition, offset, committed: usable, end: log.end };
        return [{ position, margin: usable ? Number(offset - log.start) : -1 }];
      });
    })
    .sort((a, b) => a.margin - b.margin)
    .slice(0, MAX_POSITIONS)
    .map(({ position }) => position);
}
