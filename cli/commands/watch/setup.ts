// What `watch` looks at and by which rules, from its options.

import { SAMPLES_IN_WINDOW } from '../../../functions/config/conflicts';
import { readConfigFile } from '../../../functions/config/file';
import { parseConfig } from '../../../functions/config/parse';
import { show } from '../../../functions/fields/problems';
import { formatDuration } from '../../../functions/fields/quantities';
import type { Connection } from '../../../functions/kafka/connection';
import type { Config, Rule } from '../../../functions/model/config';
import { globMatches, ruleFor } from '../../../functions/model/matching';
import type { SeriesChoice } from '../../../functions/model/prometheus';
import { MINUTE, SECOND } from '../../../functions/model/time';
import { listed } from '../../../functions/wording/lists';
import { connectionFrom, type KafkaOptions } from '../../common/kafka/options';
import { refuseIgnored } from '../../common/stack/ignored';
import { isGlob } from '../../common/stack/scope';
import { UsageError } from '../../common/terminal/errors';
import type { Address } from './metrics-server';

export interface WatchOptions extends KafkaOptions {
  readonly config?: string;
  readonly cluster?: string;
  readonly group?: readonly string[];
  readonly every?: number;
  readonly window?: number;
  readonly count?: number;
  readonly record?: string;
  readonly metrics?: Address;
  readonly series?: SeriesChoice['series'];
}

export interface WatchSetup {
  /** One cluster in one shard, with every rule in `observe` mode: a plan is shown, and never counts as carried out. */
  readonly config: Config;
  readonly connection: Connection;
  readonly everyMs: number;
  wants(group: string): boolean;
}

const DEFAULT_EVERY_MS = 10 * SECOND;
const DEFAULT_WINDOW_MS = 2 * MINUTE;
const SHORTEST_EVERY_MS = SECOND;
/** A rule with actions must name a target. It is taken out again, or all groups would count as sharing a service. */
const STAND_IN_TARGET = { ecs: { cluster: 'any', service: 'any' } };

export async function subjectOf(options: WatchOptions): Promise<WatchSetup> {
  const { config, connection } =
    options.config === undefined ? await withoutFile(options) : await fromFile(options.config, options);
  const cluster = clusterOf(config, connection.name);
  const everyMs = options.every ?? cluster.sampleEveryMs;
  const chosen = (group: string) => options.group?.some((glob) => globMatches(glob, group)) ?? true;
  const rules = config.groups.filter((rule) => rule.cluster === cluster.name && (rule.pattern || chosen(rule.match)));
  const watching = rules.filter((rule) => !rule.ignore);
  // A glob may also match groups that an earlier rule watches.
  const sure = (options.group ?? []).filter((group) => watching.length === 0 || !isGlob(group));
  for (const group of sure) refuseIgnored(config, { cluster: cluster.name, group });
  if (watching.length === 0) {
    const verb = rules.length === 0 ? 'matches' : 'watches';
    throw new UsageError(`No rule for the cluster ${show(cluster.name)} ${verb} those groups.`);
  }
  checkPace(everyMs, watching);

  const watched: Config = {
    ...config,
    clusters: { [cluster.name]: { ...cluster, shards: 1, sampleEveryMs: everyMs } },
    groups: rules.map((rule) => ({ ...rule, mode: 'observe' })),
  };
  const wants = (group: string) => chosen(group) && ruleFor(watched, cluster.name, group) !== undefined;
  return { config: watched, connection, everyMs, wants };
}

async function fromFile(path: string, options: WatchOptions): Promise<Pick<WatchSetup, 'config' | 'connection'>> {
  if (options.window !== undefined) throw new UsageError(`--window is for use without --config. Set it in ${path}.`);
  const config = readConfigFile(path);
  const cluster = clusterOf(config, options.cluster);
  if (options.bootstrap ?? options.bootstrapServer ?? options.commandConfig) {
    return { config, connection: await connectionFrom(options, cluster.name, cluster.bootstrap) };
  }
  const { connectionFor } = await import('../../../functions/kafka/secrets.js');
  return { config, connection: await connectionFor(cluster) };
}

/** The default rule, for every group, with scale and restart enabled so that there is something it would do. */
async function withoutFile(options: WatchOptions): Promise<Pick<WatchSetup, 'config' | 'connection'>> {
  if (options.cluster !== undefined) throw new UsageError('--cluster names a cluster of --config, which is not given.');
  const connection = await connectionFrom(options);
  const config = parseConfig({
    sampleEvery: formatDuration(DEFAULT_EVERY_MS),
    clusters: { [connection.name]: { bootstrap: connection.bootstrap } },
    groups: [{ match: '*', target: STAND_IN_TARGET, actions: { scale: { maxTasks: 1000 }, restart: {} } }],
  });
  const windowMs = options.window ?? DEFAULT_WINDOW_MS;
  // The same rate of growth opens an incident as in the default window.
  const groups = config.groups.map((rule) => {
    return { ...rule, target: undefined, windowMs, growth: Math.ceil((rule.growth * windowMs) / rule.windowMs) };
  });
  return { config: { ...config, groups }, connection };
}

function clusterOf({ clusters }: Config, name?: string): Config['clusters'][string] {
  const all = Object.values(clusters);
  const [cluster, another] = all.filter((each) => name === undefined || each.name === name);
  if (cluster && !another) return cluster;
  const problem = name === undefined ? 'Choose a cluster with --cluster' : `There is no cluster ${show(name)}`;
  throw new UsageError(`${problem}. The configuration has ${listed(Object.keys(clusters), 10)}.`);
}

function checkPace(everyMs: number, rules: readonly Rule[]): void {
  if (everyMs < SHORTEST_EVERY_MS) throw new UsageError(`--every is ${formatDuration(everyMs)}. Give at least 1s.`);
  const windowMs = Math.min(...rules.map((rule) => rule.windowMs));
  if (windowMs >= SAMPLES_IN_WINDOW * everyMs) return;
  throw new UsageError(
    `A window of ${formatDuration(windowMs)} holds fewer than ${SAMPLES_IN_WINDOW} samples that are ${formatDuration(everyMs)} apart. Shorten --every, or lengthen the window.`,
  );
}
