import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../harness/cleanup';

/** A file with these keys, and a Kafka cluster that is never reached. */
export function configFile(config: object): string {
  const file = join(scratchFolder('config'), 'lagwarden.json');
  writeFileSync(file, JSON.stringify({ clusters: { main: { bootstrap: 'kafka:9092' } }, ...config }));
  return file;
}
