// The consumer settings that decide whether a member keeps its place in the group.

/** Kafka reads each of these as a 32-bit integer. */
export const MAX_SETTING = 2 ** 31 - 1;

/** The Java consumer's, since Kafka 3.0. */
export const KAFKA_DEFAULTS = {
  'group.protocol': 'classic' as 'classic' | 'consumer' | 'streams',
  'max.poll.records': 500,
  'max.poll.interval.ms': 300_000,
  'session.timeout.ms': 45_000,
  'heartbeat.interval.ms': 3_000,
  'fetch.min.bytes': 1,
  'fetch.max.wait.ms': 500,
  'max.partition.fetch.bytes': 1_048_576,
};

export type ConsumerSettings = Readonly<typeof KAFKA_DEFAULTS>;
export type Setting = keyof ConsumerSettings;

export const SETTINGS = Object.keys(KAFKA_DEFAULTS) as Setting[];

export const CLIENT_DEFAULTS = {
  java: KAFKA_DEFAULTS,
  streams: { ...KAFKA_DEFAULTS, 'max.poll.records': 1000 },
  // It has no such setting: each poll returns one record.
  librdkafka: { ...KAFKA_DEFAULTS, 'max.poll.records': 1 },
} satisfies Record<string, ConsumerSettings>;

export type Client = keyof typeof CLIENT_DEFAULTS;
