import { join } from 'node:path';
import { pythonPackage } from '../python';

// Confluent's wheels hold a built librdkafka. Its package for Node fetches one from outside the registry, or compiles it.
const CONFLUENT_KAFKA = '2.16.2';

export interface LibrdkafkaLaunch {
  python: string;
  script: string;
}

/** What runs a librdkafka member, installed on first use. */
export async function librdkafkaLaunch(): Promise<LibrdkafkaLaunch> {
  return {
    python: join(await pythonPackage('confluent-kafka', CONFLUENT_KAFKA), 'python'),
    script: join(__dirname, 'clients', 'librdkafka-member.py'),
  };
}
