// Kafka's own console consumer, as shipped, made to take its time. It prints each record followed by more padding
// than a pipe holds, so it stays blocked in that record until we have processed it and drained the padding. To the
// Java client, that is an application that takes so long between polls.

import { execFileSync, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConsumerSettings, JavaLaunch } from '../consumer';
import type { RecordBatch } from '../record-log';
import { formatProperties, type Properties } from '../server-properties';
import type { Application } from './application';
import { consumerProperties } from './properties';

// A named pipe holds 64 KiB. Node's own pipes are sockets, which hold much more, and its streams read ahead.
const PADDING_BYTES = 68 * 1024;
const LONGEST_LINE = 512;

/** Runs a member under either protocol. The function returned has it commit and leave, which ends this process. */
export function consumeWithJava(settings: ConsumerSettings, java: JavaLaunch, application: Application): () => void {
  const path = (name: string) => join(java.folder, `${process.pid}-${name}`);
  const file = (name: string, properties: Properties) => {
    writeFileSync(path(name), formatProperties(properties));
    return path(name);
  };
  const format = {
    'print.partition': true,
    'print.offset': true,
    'print.key': true,
    'print.value': false,
    'line.separator': `\n${'.'.repeat(PADDING_BYTES)}`,
  };
  const args = [
    ...['--bootstrap-server', settings.bootstrap, '--group', settings.group],
    ...(settings.protocol === 'share'
      ? ['--topic', ...settings.topics]
      : ['--include', settings.topics.map((topic) => `\\Q${topic}\\E`).join('|')]),
    ...['--command-config', file('consumer', javaProperties(settings, application))],
    ...['--formatter-config', file('formatter', format)],
  ];
  const pipe = path('pipe');
  execFileSync('mkfifo', [pipe]);
  const jvm = spawn('sh', ['-c', 'exec java "$@" > "$0"', pipe, ...java.args, ...args], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  let leaving = false;
  jvm.on('exit', () => process.exit(leaving ? 0 : 1));
  void open(pipe).then((output) => processRecords(output, application));
  return () => {
    leaving = true;
    jvm.kill('SIGTERM');
  };
}

function javaProperties(settings: ConsumerSettings, application: Application): Properties {
  return {
    // It notices SIGTERM and rebalances only between polls.
    'max.poll.records': Math.min(500, Math.ceil(500 / application.perRecordMs)),
    // Otherwise a share consumer takes whole batches, however many records they hold.
    ...(settings.protocol === 'share'
      ? { 'share.acquire.mode': 'record_limit', ...settings.properties }
      : consumerProperties(settings, application)),
  };
}

async function processRecords(output: FileHandle, application: Application): Promise<void> {
  const buffer = Buffer.alloc(PADDING_BYTES);
  /** Empty once the JVM has closed the pipe. */
  const read = async (most: number) => buffer.subarray(0, (await output.read(buffer, 0, most, null)).bytesRead);
  for (;;) {
    let text = '';
    while (!text.includes('\n')) {
      const chunk = await read(LONGEST_LINE);
      if (chunk.length === 0) return;
      text += chunk.toString('latin1');
    }
    const [line = '', padding = ''] = text.split('\n');
    await application.blockOn(parseRecord(line));
    for (let left = PADDING_BYTES - padding.length; left > 0; ) {
      const { length } = await read(left);
      if (length === 0) return;
      left -= length;
    }
  }
}

function parseRecord(line: string): RecordBatch {
  const [, partition, offset, topic, number] = /^Partition:(\d+)\tOffset:(\d+)\t(\S+) (\d+)$/.exec(line) ?? [];
  if (topic === undefined) throw new Error(`Not a record from the harness's producer: ${line}`);
  return { topic, partition: Number(partition), records: [[Number(offset), Number(number)]] };
}
