// Groups that follow a script to the millisecond, so that each shard can sample at its own second of the minute.

import { HOUR, MINUTE } from '../../functions/model/time';
import { Estate } from './estate';

export const SECOND = 1000;
/** Records a second, for each partition. */
export const RATE = 100;
export const START = Date.UTC(2026, 2, 2, 9);

/** Up to what moment a group has committed by a given one. Both count from START. */
type Reader = (ms: number) => number;

export function every(periodMs: number, phaseMs = 0): Reader {
  return (ms) => Math.floor((ms - phaseMs) / periodMs) * periodMs + phaseMs;
}

/** On every hour but the first. */
export function pausing(forMs: number): Reader {
  return (ms) => (ms > HOUR && ms % HOUR < forMs ? ms - (ms % HOUR) : ms);
}

const endAt = (ms: number) => BigInt(Math.floor((RATE * (ms + HOUR)) / SECOND));

/** Every group reads a topic of its own and one that all share, each of two partitions. */
export class ScriptedEstate extends Estate {
  constructor(private readonly readers: Record<string, Reader>) {
    super([], [{ match: '*' }]);
  }

  /** `seconds` says when in the minute each shard samples. Gives every status. */
  async play(from: number, to: number, seconds: number[]) {
    this.configure([{ match: '*' }], { shards: seconds.length });
    const statuses = [];
    for (let ms = from; ms < to; ms += MINUTE) {
      for (const [shard, second] of seconds.entries()) {
        this.time = START + ms + second * SECOND;
        statuses.push(...(await this.round(shard)).groups);
      }
    }
    return statuses;
  }

  snapshot(cluster: string, selection) {
    const ms = this.time - START;
    const partitions = [0, 1].map(() => ({ start: 0n, end: endAt(ms), stable: endAt(ms) }));
    const selected = Object.keys(this.readers).filter(selection.wants);
    const groups = selected.map((id) => {
      const each = (value) => new Map([id, 'shared'].map((topic) => [topic, value]));
      const members = [{ id: `${id}-1`, host: '192.0.2.1', assigned: each([0, 1]) }];
      const committed = each(Array(2).fill(endAt(this.readers[id](ms))));
      return [id, { type: 'classic', state: 'Stable', members, committed }];
    });
    const topics = new Map([...selected, 'shared'].map((topic) => [topic, { partitions }]));
    return { time: this.time, cluster, topics, groups: new Map(groups), brokerErrors: [], probes: [] };
  }
}
