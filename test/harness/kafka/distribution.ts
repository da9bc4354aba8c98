import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from '../cache';
import { run } from '../child';

export const KAFKA_4 = '4.4.0';
export const KAFKA_3 = '3.6.2';
export type KafkaVersion = typeof KAFKA_4 | typeof KAFKA_3;

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';

/** The class path of Apache Kafka's broker, tools and clients, fetched from Maven Central on first use. */
export async function kafkaClassPath(version: KafkaVersion): Promise<string> {
  const folder = await installed({
    name: `kafka-${version}`,
    title: `Apache Kafka ${version}`,
    install: (into, step) => download(version, into, step),
  });
  return join(folder, 'libs', '*');
}

async function download(version: KafkaVersion, folder: string, step: (doing: string) => void): Promise<void> {
  writeFileSync(join(folder, 'pom.xml'), pom(version));
  // Maven's local repository is not safe for two builds at once, so each download has its own.
  const repository = join(folder, 'repository');
  const settings = {
    'maven.repo.local': repository,
    includeScope: 'runtime',
    outputDirectory: 'libs',
    // Kafka 3 brings a second binding for its logging.
    excludeArtifactIds: 'slf4j-reload4j',
  };
  let files = 0;
  await run('mvn', ['--batch-mode', ...Object.entries(settings).map(([k, v]) => `-D${k}=${v}`), COPY_DEPENDENCIES], {
    cwd: folder,
    env: { MAVEN_OPTS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC', ...process.env },
    onLine: (line) => line.includes('Downloaded from') && step(`${++files} files downloaded`),
  });
  rmSync(repository, { recursive: true });
}

function pom(version: KafkaVersion): string {
  const dependency = (group: string, artifact: string, at: string) =>
    `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${at}</version></dependency>`;
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lagwarden</groupId><artifactId>harness</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    ${dependency('org.apache.kafka', 'kafka_2.13', version)}
    ${dependency('org.apache.kafka', 'kafka-tools', version)}
    ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>
`;
}
