import type { ConsumerSettings } from '../consumer';
import type { Properties } from '../server-properties';
import type { Application } from './application';

/** A consumer's settings in the names that the Java client and librdkafka share. */
export function consumerProperties(settings: ConsumerSettings, application: Application): Properties {
  const { protocol = 'classic', commitEveryMs = 1_000, autoOffsetReset = 'earliest' } = settings;
  return {
    'client.id': 'consumer',
    'group.protocol': protocol,
    ...(protocol === 'classic' && { 'session.timeout.ms': 20_000, 'heartbeat.interval.ms': 1_500 }),
    ...(commitEveryMs === 'never' ? { 'enable.auto.commit': false } : { 'auto.commit.interval.ms': commitEveryMs }),
    'auto.offset.reset': autoOffsetReset,
    'allow.auto.create.topics': false,
    'enable.metrics.push': false,
    'isolation.level': 'read_committed',
    'max.partition.fetch.bytes': application.fetchBytesPerPartition,
    ...settings.properties,
  };
}
