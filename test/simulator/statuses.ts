// What the sampler would conclude. It claims that nothing is unanchored, so that only the step can find out.

import type { GroupStatus } from '../../functions/model/status';
import { MINUTE, START } from './clock';
import type { Estate } from './estate';
import { BLOCKED, RATE } from './kafka';

/** More than the simulation has, so that there is always room for another task. */
const PARTITIONS_CLAIMED = 24;

export function statusOf(estate: Estate, name: string): GroupStatus {
  const { workload, topics, commits, hung, badRecord } = estate.kafka.groups.get(name);
  const troubled = estate.troubled.includes(name);
  const blocked = troubled && commits.get(BLOCKED) <= badRecord;
  const surge = troubled && !hung && !blocked && estate.surging.includes(name);
  const open = troubled && !surge;
  const { desired, running, deploying } = workload;
  const busy = topics.filter((topic) => topic !== 'refunds');
  const each = busy.map((topic) => {
    const lag = troubled ? estate.kafka.end - (commits.get(`${topic}/0`) ?? 0) : 0;
    const [input, output] = troubled ? [2000, hung ? 0 : 1000] : [100, 100];
    const late = troubled ? { seconds: lag / RATE, inAWindowSeconds: lag / RATE } : undefined;
    return { late, topic, partitions: PARTITIONS_CLAIMED, lag: BigInt(lag), timeLagSeconds: lag / RATE, input, output };
  });
  const total = (key) => each.reduce((sum, topic) => sum + Number(topic[key]), 0);
  const usual = { input: 100 * busy.length, members: 4, tasks: 4 };
  return {
    cluster: 'main',
    group: name,
    rule: `main/${name}`,
    time: estate.clock.now,
    diagnosis: blocked ? 'stuck-partition' : troubled ? (hung ? 'stalled' : 'overloaded') : 'healthy',
    badRecord: blocked
      ? { topic: 'orders', partition: 0, offset: BigInt(commits.get(BLOCKED)), since: START - 20 * MINUTE }
      : undefined,
    summary: 'Simulated.',
    since: START - 20 * MINUTE,
    surge,
    severity: open ? 1 : 0,
    incident: open
      ? { id: `incident-${name}`, beganAt: START - 40 * MINUTE, openedAt: START - 20 * MINUTE, usual, lost: [] }
      : undefined,
    lag: BigInt(total('lag')),
    growth: troubled ? 50_000 : 0,
    timeLagSeconds: Math.max(...each.map(({ timeLagSeconds }) => timeLagSeconds)),
    timeLagEstimated: false,
    waiting: 0n,
    secondsToDrain: null,
    secondsToLoss: null,
    input: total('input'),
    output: total('output'),
    commitEverySeconds: 1,
    type: 'classic',
    state: 'Stable',
    members: running,
    service: { desired, running, deploying },
    coverage: { read: PARTITIONS_CLAIMED * busy.length, total: PARTITIONS_CLAIMED * busy.length },
    topics: each,
    partitions: [],
    trend: [],
    memberCapacity: troubled ? 250 * busy.length : null,
    unanchored: 0,
    backfill: false,
  };
}
