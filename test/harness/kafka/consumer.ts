import { scratchFolder } from '../cleanup';
import { ClientProcess, clientProgram } from './client-process';
import { type LibrdkafkaLaunch, librdkafkaLaunch } from './librdkafka';
import { RecordLog } from './record-log';
import type { Properties } from './server-properties';
import { toolArguments } from './tools';

export interface RecordAddress {
  topic: string;
  partition: number;
  offset: number;
}

/** What can be changed while a consumer runs. */
export interface Behaviour {
  /** One member reads 1000 / perRecordMs records a second. By default records take no time. */
  perRecordMs?: number;
  /** It processes nothing, and goes on sending heartbeats: kafkajs for ever, the others until `max.poll.interval.ms`. */
  hung?: boolean;
  /** A poison pill. kafkajs goes on with its other partitions; the other clients stop altogether. */
  stuckAt?: RecordAddress | null;
  /** The process dies on reaching this record. */
  crashAt?: RecordAddress | null;
  /** For how long after SIGTERM it goes on reading and committing. */
  lingerMs?: number;
}

export interface ConsumerSettings extends Behaviour {
  bootstrap: string;
  group: string;
  topics: string[];
  /** `classic` by default. `consumer` is KIP-848, and `share` joins a share group that reads one topic. */
  protocol?: 'classic' | 'consumer' | 'share';
  /** By default kafkajs, which is cheaper, for the classic protocol, and Kafka's own client for KIP-848. */
  client?: 'kafkajs' | 'java' | 'librdkafka';
  /** One second by default. It also commits when it is stopped cleanly. */
  commitEveryMs?: number | 'never';
  /** For kafkajs and librdkafka: it commits only whole batches of so many records, or all that it has fetched. */
  commitBatch?: number;
  /** For kafkajs: the address that it connects from. */
  localAddress?: string;
  /** `earliest` by default. */
  autoOffsetReset?: 'earliest' | 'latest';
  /** For the Java client and librdkafka, such as `max.poll.interval.ms`. */
  properties?: Properties;
}

export interface JavaLaunch {
  /** The arguments of `java`, up to the main class. */
  args: string[];
  folder: string;
}

/** What a consumer process is given: its settings, and how to run a client that is a program of its own. */
export interface LaunchSettings extends ConsumerSettings {
  java?: JavaLaunch;
  librdkafka?: LibrdkafkaLaunch;
}

let javaFolder: string | undefined;

/**
 * Starts a member of a group as a process, and resolves once that runs; it joins a moment later. It reads committed
 * records only, and logs each one in `processed` before its offset can be committed.
 */
export async function startConsumer(settings: ConsumerSettings, processed = new RecordLog()): Promise<Consumer> {
  const { protocol = 'classic', client = protocol === 'classic' ? 'kafkajs' : 'java' } = settings;
  if (client === 'kafkajs' && protocol !== 'classic') throw new Error('kafkajs speaks only the classic protocol.');
  let java: JavaLaunch | undefined;
  if (client === 'java') {
    javaFolder ??= scratchFolder('consumers');
    java = {
      folder: javaFolder,
      args: await toolArguments(protocol === 'share' ? 'ConsoleShareConsumer' : 'ConsoleConsumer', []),
    };
  }
  const librdkafka = client === 'librdkafka' ? await librdkafkaLaunch() : undefined;
  const consumer = new Consumer(await clientProgram('consumer'), { ...settings, java, librdkafka }, processed);
  await consumer.ready;
  return consumer;
}

export class Consumer extends ClientProcess {
  constructor(
    program: string,
    settings: LaunchSettings,
    readonly processed: RecordLog,
  ) {
    super(`A consumer in ${settings.group}`, program, settings, processed);
  }

  set(behaviour: Behaviour): Promise<void> {
    return this.call('set', behaviour);
  }
}
