// What is wrong with a consumer's settings, and the least change that mends it.

import { formatDuration } from '../../../functions/fields/quantities';
import { MINUTE, SECOND } from '../../../functions/model/time';
import { type Client, type ConsumerSettings, KAFKA_DEFAULTS, MAX_SETTING } from './settings';

/** Some batches take longer than the usual one. */
const HEADROOM = 1.5;

/** The broker's default `group.min.session.timeout.ms`. It refuses a shorter session. */
const MIN_SESSION_MS = 6 * SECOND;

export const MAX_PER_RECORD_MS = Math.floor(MAX_SETTING / HEADROOM) - SECOND;

const KB = 1024;
const MB = 1024 * KB;

/** `max.poll.records` is the top of each workload's range, and comes down if the records are too slow for it. */
export const WORKLOADS = {
  'low-latency': {
    fewestRecords: 50,
    settings: {
      'max.poll.records': 100,
      'fetch.min.bytes': 1,
      'fetch.max.wait.ms': 100,
      'max.poll.interval.ms': 30 * SECOND,
      'session.timeout.ms': 10 * SECOND,
    },
  },
  standard: {
    fewestRecords: 200,
    settings: {
      'max.poll.records': 500,
      'fetch.min.bytes': 4 * KB,
      'fetch.max.wait.ms': 500,
      'max.poll.interval.ms': 5 * MINUTE,
    },
  },
  'catch-up': {
    fewestRecords: 1000,
    settings: {
      'max.poll.records': 2000,
      'fetch.min.bytes': MB,
      'fetch.max.wait.ms': SECOND,
      'max.poll.interval.ms': 10 * MINUTE,
      'max.partition.fetch.bytes': 10 * MB,
    },
  },
  heavy: {
    fewestRecords: 10,
    settings: {
      'max.poll.records': 20,
      'fetch.min.bytes': 1,
      'fetch.max.wait.ms': 100,
      'max.poll.interval.ms': 30 * MINUTE,
    },
  },
} satisfies Record<string, { fewestRecords: number; settings: Partial<ConsumerSettings> }>;

export type Workload = keyof typeof WORKLOADS;

export interface SettingFinding {
  readonly level: 'error' | 'warning';
  readonly reason: 'poll-overrun' | 'heartbeat-too-rare' | 'session-too-long' | 'ignored-key';
  readonly sentence: string;
}

/** Without a time per record, only what does not depend on it. */
export function findings(
  settings: ConsumerSettings,
  perRecordMs: number | undefined,
  client?: Client,
): SettingFinding[] {
  const { 'max.poll.records': records, 'max.poll.interval.ms': interval } = settings;
  const { 'session.timeout.ms': session, 'heartbeat.interval.ms': heartbeat } = settings;
  const found: SettingFinding[] = [];
  if (perRecordMs !== undefined && batchMs(records, perRecordMs) > interval) {
    const [count, factor] = client === 'librdkafka' ? ['', 'The '] : [`${records} x `, 'max.poll.records x '];
    const sum = `${count}${formatDuration(perRecordMs)} x ${HEADROOM} is ${formatDuration(batchMs(records, perRecordMs))}`;
    const batch = records * perRecordMs > interval ? 'Every full batch' : 'A slow batch';
    found.push({
      level: 'error',
      reason: 'poll-overrun',
      sentence: `${factor}time per record x ${HEADROOM} exceeds max.poll.interval.ms: ${sum}, against ${formatDuration(interval)}. ${batch} puts its member out of the group before it commits, and the next member gets the same batch.`,
    });
  }
  // Under the newer protocols the broker sets the session and the heartbeat.
  if (settings['group.protocol'] !== 'classic') return found;
  if (3 * heartbeat > session) {
    found.push({
      level: 'warning',
      reason: 'heartbeat-too-rare',
      sentence: `heartbeat.interval.ms (${formatDuration(heartbeat)}) is above a third of session.timeout.ms (${formatDuration(session)}). A late heartbeat or two will start a rebalance.`,
    });
  }
  if (session >= interval) {
    const isRefused = client === 'librdkafka' && session > interval;
    const outcome = isRefused
      ? 'librdkafka refuses to start like this.'
      : 'A member that has died is noticed no sooner than one that is only slow.';
    found.push({
      level: isRefused ? 'error' : 'warning',
      reason: 'session-too-long',
      sentence: `session.timeout.ms (${formatDuration(session)}) is not below max.poll.interval.ms (${formatDuration(interval)}). ${outcome}`,
    });
  }
  return found;
}

/** Smaller batches come before a longer interval, which would also delay noticing a member that hangs. */
export function corrected(settings: ConsumerSettings, perRecordMs: number | undefined): ConsumerSettings {
  let { 'max.poll.records': records, 'max.poll.interval.ms': interval } = settings;
  let { 'session.timeout.ms': session, 'heartbeat.interval.ms': heartbeat } = settings;
  if (perRecordMs !== undefined && batchMs(records, perRecordMs) > interval) {
    records = Math.max(1, Math.floor(interval / (perRecordMs * HEADROOM)));
    interval = Math.max(interval, Math.ceil(batchMs(records, perRecordMs)));
  }
  if (settings['group.protocol'] === 'classic' && (session >= interval || 3 * heartbeat > session)) {
    if (session >= interval) session = Math.min(Math.floor(interval / 3), KAFKA_DEFAULTS['session.timeout.ms']);
    session = Math.max(session, MIN_SESSION_MS);
    if (session >= interval) interval = 2 * session;
    heartbeat = Math.min(heartbeat, Math.floor(session / 3));
  }
  return {
    ...settings,
    'max.poll.records': records,
    'max.poll.interval.ms': interval,
    'session.timeout.ms': session,
    'heartbeat.interval.ms': heartbeat,
  };
}

/** Rounded, so that a batch which fits exactly is not refused over a floating-point crumb. */
function batchMs(records: number, perRecordMs: number): number {
  return Number((records * perRecordMs * HEADROOM).toFixed(3));
}
