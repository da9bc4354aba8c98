// Statuses, decisions and actions to show people. Each builder takes what differs from an ordinary one.

import { parseConfig } from '../../functions/config/parse';
import type { Decision } from '../../functions/model/decision';
import type { Deployment } from '../../functions/model/deployment';
import type { ActionRecord, Ledger } from '../../functions/model/ledger';
import type { GroupStatus, Incident } from '../../functions/model/status';
import type { ShardStatus } from '../../functions/store/statuses';

export const START = Date.parse('2026-03-02T03:00:00Z');
export const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;

/** Names that are markup, a mention, an escape sequence, a command or an option to someone. */
export const AWKWARD_NAMES = [
  '<img src=x onerror="document.title=1">',
  '</td></table><script>document.title=1</script>',
  '<!channel> @here *bold* _it_ ~x~ :fire: [a](http://example.com) `tick`',
  "it's $(echo no) `echo no` ; & | > \\ ! #",
  'two\nlines\r\u001b[31m\u202e',
  '--execute',
  '__proto__',
  '計費 🧾',
];

export function deploymentWith(rule = {}, more = {}): Deployment {
  const config = parseConfig({
    clusters: { main: { bootstrap: 'b-1.example.com:9092' } },
    groups: [
      {
        match: 'billing',
        mode: 'auto',
        target: { ecs: { cluster: 'apps', service: 'billing' } },
        actions: { scale: { maxTasks: 24 }, restart: {} },
        ...rule,
      },
      { match: '*' },
    ],
    ...more,
  });
  const arn = (name: string) => `arn:aws:sns:eu-west-1:123456789012:${name}`;
  return {
    config,
    stackName: 'lagwarden',
    region: 'eu-west-1',
    account: '123456789012',
    partition: 'aws',
    tableName: 'table',
    dashboardName: 'lagwarden-eu-west-1',
    alarmTopicArn: arn('alarms'),
    watchdogTopicArn: arn('watchdog'),
    channelTopicArns: Object.fromEntries(Object.keys(config.channels).map((name) => [name, arn(name)])),
  };
}

export function healthy(changes: Partial<GroupStatus> = {}): GroupStatus {
  const time = changes.time ?? START;
  return {
    cluster: 'main',
    group: 'billing',
    rule: 'main/billing',
    time,
    diagnosis: 'healthy',
    summary: 'Keeping up with 4k/s.',
    since: START - DAY,
    severity: 0,
    lag: 800n,
    growth: 0,
    timeLagSeconds: 1,
    timeLagEstimated: false,
    waiting: 0n,
    secondsToDrain: null,
    secondsToLoss: null,
    input: 4000,
    output: 4000,
    commitEverySeconds: 5,
    type: 'classic',
    state: 'Stable',
    members: 6,
    service: { desired: 6, running: 6, deploying: false },
    coverage: { read: 24, total: 24 },
    topics: [{ topic: 'orders', partitions: 24, lag: 800n, timeLagSeconds: 1, input: 4000, output: 4000 }],
    partitions: [],
    trend: Array.from({ length: 30 }, (_, index) => [time - (29 - index) * MINUTE, 800 + (index % 3) * 100] as const),
    memberCapacity: null,
    unanchored: 0,
    backfill: false,
    ...changes,
  };
}

export function incident(changes: Partial<Incident> = {}): Incident {
  const usual = { input: 4000, members: 6, tasks: 6 };
  return { id: '7f3a9c1e', beganAt: START - 10 * MINUTE, openedAt: START, usual, lost: [], ...changes };
}

export function overloaded(changes: Partial<GroupStatus> = {}): GroupStatus & { incident: Incident } {
  const time = changes.time ?? START;
  return {
    ...healthy({
      diagnosis: 'overloaded',
      summary: 'Input rose from 4k/s to 10k/s, and 6 members read 6k/s.',
      since: START - 5 * MINUTE,
      severity: 1,
      lag: 2_400_000n,
      growth: 2_400_000,
      timeLagSeconds: 240,
      input: 10_000,
      output: 6000,
      trend: Array.from(
        { length: 30 },
        (_, index) => [time - (29 - index) * MINUTE, Math.max(0, index - 19) * 240_000] as const,
      ),
      partitions: [7, 3].map((partition) => ({
        topic: 'orders',
        partition,
        committed: 88_412n,
        start: 0n,
        end: 188_412n,
        stable: 188_412n,
        lag: 100_000n + BigInt(partition),
        timeLagSeconds: 240,
        input: 417,
        output: 250,
        member: { id: 'billing-7f3a', host: '192.0.2.1' },
      })),
      ...changes,
    }),
    incident: changes.incident ?? incident(),
  };
}

export function shard(groups: GroupStatus[], changes: Partial<ShardStatus> = {}): ShardStatus {
  const time = groups[0]?.time ?? START;
  const id = { cluster: 'main', shard: 0, shards: 1 };
  return { ...id, time, alarm: false, gaps: [], groups, sampleEveryMs: MINUTE, recentlyClosed: [], ...changes };
}

export const SCALE = { type: 'scale', from: 6, tasks: 12, output: 6000 } as const;
export const SKIP = { type: 'skip', topics: ['clicks'], keepSeconds: 0, spareSeconds: 60 } as const;

export function decision(changes: Partial<Decision> = {}): Decision {
  return {
    verdict: 'act',
    reason: 'scale-out',
    sentence: 'Scale from 6 to 12 tasks.',
    plan: SCALE,
    passedOver: [],
    ...changes,
  };
}

export function action(changes: Partial<ActionRecord> = {}): ActionRecord {
  const startedAt = changes.startedAt ?? START;
  return {
    id: `action-${startedAt}`,
    cluster: 'main',
    group: 'billing',
    incident: incident().id,
    plan: SCALE,
    requestedBy: 'alarm',
    manual: false,
    startedAt,
    finished: { at: startedAt + 1000, outcome: 'done', reason: 'done', sentence: 'It went through.' },
    ...changes,
  };
}

export function ledgersWith(changes: Partial<Ledger> = {}): Map<string, Ledger> {
  const target = { type: 'ecs', cluster: 'apps', service: 'billing', autoScaling: false } as const;
  return new Map([['ecs/apps/billing', { target, actions: [], loans: [], ...changes }]]);
}
