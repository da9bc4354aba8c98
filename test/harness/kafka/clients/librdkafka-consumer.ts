// librdkafka, through Confluent's Python binding. The script waits for our word after each record, so to the client
// it is an application that takes so long between polls.

import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { ConsumerSettings } from '../consumer';
import type { LibrdkafkaLaunch } from '../librdkafka';
import type { Application } from './application';
import { consumerProperties } from './properties';

/** Runs a member under either protocol. The function returned has it commit and leave, which ends this process. */
export function consumeWithLibrdkafka(
  settings: ConsumerSettings,
  { python, script }: LibrdkafkaLaunch,
  application: Application,
): () => void {
  const properties = {
    'bootstrap.servers': settings.bootstrap,
    'group.id': settings.group,
    // By default it may commit a record as soon as it has handed it over, and a crash would then skip that record.
    'enable.auto.offset.store': false,
    ...consumerProperties(settings, application),
  };
  const member = spawn(
    python,
    [script, JSON.stringify(properties), JSON.stringify(settings.topics), String(settings.commitBatch ?? 1)],
    {
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  );
  let leaving = false;
  member.on('exit', () => process.exit(leaving ? 0 : 1));
  void processRecords(member.stdout, member.stdin, application);
  return () => {
    leaving = true;
    member.kill('SIGTERM');
  };
}

async function processRecords(records: Readable, answers: Writable, application: Application): Promise<void> {
  for await (const line of createInterface({ input: records })) {
    await application.blockOn(JSON.parse(line));
    answers.write('\n');
  }
}
