import { type KafkaVersion, kafkaClassPath } from './distribution';

/** `frugal` starts quickly and uses little; `full-speed` is a JVM as people run it, for measuring. */
export type JvmProfile = 'frugal' | 'full-speed';

const PROFILES: Record<JvmProfile, string[]> = {
  frugal: [
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '-Xms128m',
    '-Xmx768m',
    '-XX:-UsePerfData',
    '-XX:+UnlockDiagnosticVMOptions',
    '-XX:-BytecodeVerificationRemote',
    '-XX:-PrintWarnings',
  ],
  'full-speed': ['-Xmx3g'],
};

const LOGGING = [
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  // This one says when a broker has started.
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

/** What goes between `java` and the name of one of Kafka's main classes. */
export async function javaOptions(version: KafkaVersion, profile: JvmProfile = 'frugal'): Promise<string[]> {
  return [...PROFILES[profile], ...LOGGING, '-Dfile.encoding=UTF-8', '-cp', await kafkaClassPath(version)];
}
