// Ways for a Node program to read the estate. Each runs in a process of its own: see worker.ts.

import { connect, type Socket } from 'node:net';
import pLimit from 'p-limit';
import type { Snapshot } from '../../functions/model/snapshot';
import { kafkaClient, stopIdleSpinning } from '../harness/kafka/clients/kafkajs';
import { LOOPBACK } from '../harness/ports';
import { type Exchange, portOf } from '../kafka/proxy';
import { EVERYTHING, snapshotOf } from '../kafka/reading';
import { type Run, timed } from './contender';

export function offsetsIn({ groups }: Snapshot): number {
  return [...groups.values()]
    .flatMap(({ committed }) => [...committed.values()])
    .reduce((sum, { length }) => sum + length, 0);
}

/** On fresh connections, as in every invocation. */
export function snapshot(bootstrap: string[]): () => Promise<Run> {
  return async () => {
    const { ms, result } = await timed(() => snapshotOf({ name: 'main', bootstrap }, EVERYTHING));
    return { ms, offsets: offsetsIn(result) };
  };
}

/** On one client that stays connected, with each topic asked for once, and a hundred calls at a time. */
export async function kafkaJsAdmin(bootstrap: string[]): Promise<() => Promise<Run>> {
  stopIdleSpinning();
  const limit = pLimit(100);
  const admin = kafkaClient(bootstrap.join()).admin();
  await admin.connect();
  // Concurrent calls for topics that are new to the client race on its metadata, and throw.
  for (const topic of await admin.listTopics()) await admin.fetchTopicOffsets(topic);
  return async () => {
    const { ms, result } = await timed(async () => {
      const ids = (await admin.listGroups()).groups.map(({ groupId }) => groupId);
      const [commits] = await Promise.all([
        Promise.all(ids.map((groupId) => limit(() => admin.fetchOffsets({ groupId })))),
        admin.describeGroups(ids),
      ]);
      const topics = new Set(commits.flat().map(({ topic }) => topic));
      await Promise.all([...topics].map((topic) => limit(() => admin.fetchTopicOffsets(topic))));
      return commits.flat();
    });
    return { ms, offsets: result.reduce((sum, { partitions }) => sum + partitions.length, 0) };
  };
}

/** Sends a snapshot's very requests on fresh sockets, waits only where one needs another's answer, and reads no reply. */
export function floor(bootstrap: string[], recorded: Exchange[]): () => Promise<Run> {
  const stepOf = ({ api }: Exchange): string =>
    ({ DescribeGroups: 'OffsetFetch', DescribeConfigs: 'ListOffsets' })[api] ?? api;
  const isHandshake = ({ api }: Exchange): boolean => api === 'ApiVersions';
  const steps = [recorded.filter(isHandshake)];
  for (const exchange of recorded.filter((one) => !isHandshake(one))) {
    if (stepOf(exchange) !== stepOf(steps.at(-1)[0])) steps.push([]);
    steps.at(-1).push(exchange);
  }
  return () =>
    timed(async () => {
      const drains = bootstrap.map(
        (address) => new Drain(connect({ host: LOOPBACK, port: portOf(address), noDelay: true })),
      );
      for (const step of steps) await Promise.all(step.map(({ node, request }) => drains[node - 1].send(request)));
      for (const { socket } of drains) socket.destroy();
    });
}

/** Counts a connection's replies off by their size fields. */
class Drain {
  private readonly waiting: (() => void)[] = [];
  private size = 0;
  private sizeBytes = 0;

  constructor(readonly socket: Socket) {
    socket.on('data', (chunk) => this.skip(chunk));
  }

  send(request: Buffer): Promise<void> {
    this.socket.write(request);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private skip(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.sizeBytes < 4) {
        this.size = this.size * 256 + chunk[at++];
        this.sizeBytes++;
        continue;
      }
      const skipped = Math.min(this.size, chunk.length - at);
      at += skipped;
      this.size -= skipped;
      if (this.size > 0) continue;
      this.sizeBytes = 0;
      this.waiting.shift()?.();
    }
  }
}
