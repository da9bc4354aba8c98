// A cluster whose groups read at rates that a test sets, and samplers that watch it on the test's clock.

import { isDeepStrictEqual } from 'node:util';
import { logger } from '../../functions/aws/logger';
import { parseConfig } from '../../functions/config/parse';
import type { Metric } from '../../functions/metrics/groups';
import type { OpenReceiver } from '../../functions/metrics/prometheus/receiver';
import { ShardSampler } from '../../functions/sampling/shard-sampler';
import { MemoryTable } from '../../functions/store/memory-table';
import { readStatuses } from '../../functions/store/statuses';

export const MINUTE = 60_000;
const INPUT = 6_000;

logger.setLogLevel('SILENT');

/** Each group has a topic of its own name, with two partitions that each gain INPUT records a minute. */
export class Estate {
  time = Date.UTC(2026, 2, 2, 9);
  table = new MemoryTable();
  /** Records a minute that a group can read from each partition. */
  readonly capacity = new Map<string, number>();
  /** Groups whose coordinator does not answer. */
  readonly unreadable = new Set<string>();
  kafkaFailure?: Error;
  openReceiver?: OpenReceiver;
  kubernetes?: object;
  ecs = { send: async () => ({ services: [] }) };
  /** What each call published. */
  readonly published = [];
  readonly selections = [];
  config;
  private end = 0;
  private readonly committed = new Map<string, number>();
  private readonly samplers = new Map<string, ShardSampler>();

  constructor(groups: string[], rules: object[], cluster: object = {}) {
    for (const group of groups) this.committed.set(group, 0);
    this.configure(rules, cluster);
  }

  configure(groups: object[], cluster: object = {}, name = 'main') {
    this.config = parseConfig({ clusters: { [name]: { bootstrap: 'kafka.example.com:9092', ...cluster } }, groups });
  }

  /** Lets minutes pass, each with a round of these shards, and gives the metrics of the last. */
  async run(minutes: number, shards?: number[]): Promise<Metric[]> {
    const cluster = Object.values(this.config.clusters)[0];
    let first = 0;
    for (let minute = 0; minute < minutes; minute++) {
      this.advance();
      first = this.published.length;
      for (const shard of shards ?? Array(cluster.shards).keys()) await this.round(shard);
    }
    return this.published.slice(first).flatMap(({ metrics }) => metrics);
  }

  advance() {
    this.time += MINUTE;
    this.end += INPUT;
    for (const [group, at] of this.committed) {
      this.committed.set(group, Math.min(this.end, at + (this.capacity.get(group) ?? 10 * INPUT)));
    }
  }

  round(shard = 0, sampler = this.warmSampler(String(shard)), withinMs = MINUTE) {
    const cluster = Object.values(this.config.clusters)[0];
    return sampler.round({ config: this.config, cluster, shard, deadline: this.time + withinMs });
  }

  coldStart() {
    this.samplers.clear();
  }

  newSampler(table = this.table) {
    return new ShardSampler({
      table,
      openKafka: async ({ name }) => {
        if (this.kafkaFailure) throw this.kafkaFailure;
        return { snapshot: async (selection) => this.snapshot(name, selection), probe: async () => [], close() {} };
      },
      targets: { ecs: { send: (command) => this.ecs.send(command) }, kubernetes: this.kubernetes },
      publish: async (batch) => void this.published.push(batch),
      openReceiver: this.openReceiver,
      now: () => this.time,
    });
  }

  async statuses() {
    const groups = (await readStatuses(this.table)).flatMap((shard) => shard.groups);
    return groups.sort((a, b) => (a.group < b.group ? -1 : 1));
  }

  async status(group: string) {
    return (await this.statuses()).find((status) => status.group === group);
  }

  private warmSampler(key: string) {
    if (!this.samplers.has(key)) this.samplers.set(key, this.newSampler());
    return this.samplers.get(key);
  }

  protected snapshot(cluster: string, selection) {
    this.selections.push(selection);
    const selected = [...this.committed].filter(([id]) => selection.named.includes(id) || selection.wants(id));
    const log = { start: 0n, end: BigInt(this.end), stable: BigInt(this.end) };
    const groups = selected.map(([id, at]) => {
      const members = [{ id: `${id}-1`, host: '192.0.2.1', assigned: new Map([[id, [0, 1]]]) }];
      const read = { type: 'classic', state: 'Stable', members, committed: new Map([[id, [BigInt(at), BigInt(at)]]]) };
      const unread = { ...read, state: 'Unknown', members: [], committed: new Map(), error: 'NOT_COORDINATOR' };
      return [id, this.unreadable.has(id) ? unread : read];
    });
    const topics = new Map(selected.map(([id]) => [id, { partitions: [log, log] }]));
    return { time: this.time, cluster, topics, groups: new Map(groups), brokerErrors: [], probes: [] };
  }
}

/** The values of the metric that has exactly these dimensions. */
export function values(metrics: Metric[], name: string, dimensions: object): number[] {
  return metrics
    .filter((metric) => metric.name === name && isDeepStrictEqual({ ...metric.dimensions }, { ...dimensions }))
    .map(({ value }) => value);
}
