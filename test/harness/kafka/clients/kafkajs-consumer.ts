import { setTimeout as sleep } from 'node:timers/promises';
import type { EachBatchPayload, TopicPartitionOffset } from 'kafkajs';
import type { ConsumerSettings } from '../consumer';
import type { RecordBatch } from '../record-log';
import type { Application } from './application';
import { kafkaClient, stopIdleSpinning } from './kafkajs';

/** How much work is done between chances to send a heartbeat or to stop. */
const SLICE_MS = 250;
const RETRY_MS = 1_000;

/** Runs a classic member. The function returned commits, leaves the group and ends the process. */
export function consumeWithKafkajs(settings: ConsumerSettings, application: Application): () => Promise<void> {
  const { bootstrap, group, topics, commitEveryMs = 1_000, commitBatch = 1, autoOffsetReset = 'earliest' } = settings;
  stopIdleSpinning();
  const consumer = kafkaClient(bootstrap, 'consumer', settings.localAddress).consumer({
    groupId: group,
    allowAutoTopicCreation: false,
    sessionTimeout: 20_000,
    heartbeatInterval: 1_500,
    maxWaitTimeInMs: 1_000,
    maxBytesPerPartition: application.fetchBytesPerPartition,
  });
  /** Where to resume on each partition read in this generation. */
  const positions = new Map<string, TopicPartitionOffset>();
  let working: Promise<unknown> | undefined;
  let leaving = false;

  async function eachBatch({ batch, resolveOffset, heartbeat, pause, isStale }: EachBatchPayload): Promise<void> {
    const { topic, partition } = batch;
    const unread: RecordBatch['records'] = batch.messages.map(({ offset, key, value }) => [
      Number(offset),
      Number(value ?? String(key).split(' ')[1]),
    ]);
    const first = Number(batch.messages[0]?.offset);
    while (unread.length > 0 && !leaving && !isStale()) {
      const records = unread.slice(0, Math.ceil(SLICE_MS / application.perRecordMs));
      const slice = application.process({ topic, partition, records }).then((count) => {
        const [offset] = unread.splice(0, count).at(-1) ?? [];
        if (offset === undefined) return false;
        resolveOffset(String(offset));
        const next = offset + 1 - (unread.length > 0 ? (offset + 1) % commitBatch : 0);
        if (next >= first) positions.set(`${topic} ${partition}`, { topic, partition, offset: String(next) });
        return true;
      });
      working = slice;
      const advanced = await slice;
      await heartbeat();
      if (advanced) continue;
      if (application.behaviour.hung) await sleep(SLICE_MS);
      else return void setTimeout(pause(), RETRY_MS);
    }
  }

  async function join(): Promise<void> {
    await consumer.connect();
    await consumer.subscribe({ topics, fromBeginning: autoOffsetReset === 'earliest' });
    // kafkajs's own auto-commit also commits after every batch, whatever its interval.
    await consumer.run({ autoCommit: false, eachBatchAutoResolve: false, eachBatch });
  }

  async function commit(): Promise<void> {
    if (commitEveryMs === 'never' || positions.size === 0) return;
    // A commit that meets a rebalance is lost, and whoever gets the partitions reads those records again.
    await consumer.commitOffsets([...positions.values()]).catch((error) => console.error(String(error)));
  }

  consumer.on(consumer.events.GROUP_JOIN, () => positions.clear());
  consumer.on(consumer.events.CRASH, ({ payload }) => {
    console.error(payload.error);
    // kafkajs gives up on some faults that pass, such as a coordinator that is not ready. The Java client does not.
    if (!payload.restart) setTimeout(join, RETRY_MS);
  });
  void (async () => {
    await join();
    while (commitEveryMs !== 'never') {
      await sleep(commitEveryMs);
      await commit();
    }
  })();

  return async () => {
    leaving = true;
    await working;
    await commit();
    await consumer.disconnect();
    process.exit();
  };
}
