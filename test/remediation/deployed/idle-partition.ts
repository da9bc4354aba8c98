// The proofs for a partition of `payments` that is empty, so that the group has no commit on it, and that gets its
// first records at the worst moment. A consumer with auto.offset.reset=latest that takes it up afterwards misses them.

import { waitFor } from '../../harness/wait';
import { Backlog, IDLE_PARTITION } from './backlog';
import { tolerating } from './moves';
import { PATIENTLY } from './scene';
import type { Stage } from './stage';

const LATE_RECORDS = 5;

type Stop = 'skip' | 'catchUp';

export function refusedUntilCommitted(stage: Stage, action: Stop, { thenUndo = false } = {}) {
  const scene = new Backlog(stage, { name: `idle-${action}`, idlePartition: true, actions: tolerating(action) });
  async function prove() {
    await awaitReading(scene);
    await expectRefused(scene, { action }, IDLE_PARTITION);

    await scene.producers.payments.send(1, IDLE_PARTITION);
    await awaitCommit(scene);
    const outcome = await expectNoPaymentLost(scene, action);
    if (!thenUndo) return;

    const topicPartitions = [{ topic: scene.topics.payments, count: IDLE_PARTITION + 2 }];
    await stage.kafka.withAdmin((admin) => admin.createPartitions({ topicPartitions }));
    await waitFor('the new partition', async () => {
      const added = (await scene.read()).topics.get(scene.topics.payments).partitions[IDLE_PARTITION + 1];
      return added?.end === 0n;
    });
    await expectRefused(scene, { undo: outcome.action }, IDLE_PARTITION + 1);
  }
  const title = `${action} is refused until an idle partition has a commit, and then loses none of its records`;
  return { title: thenUndo ? `${title}; a new partition refuses its undo` : title, scene, prove };
}

export function resetToEarliest(stage: Stage, action: Stop) {
  const casting = { name: `earliest-${action}`, idlePartition: true, actions: tolerating(action) };
  const scene = new Backlog(stage, { ...casting, offsetReset: 'earliest' });
  async function prove() {
    await awaitReading(scene);
    await expectNoPaymentLost(scene, action);
  }
  return { title: `${action} with offsetReset: earliest loses no record of a partition with no commit`, scene, prove };
}

export function wokenDuringRestart(stage: Stage) {
  const scene = new Backlog(stage, {
    name: 'woken-restart',
    idlePartition: true,
    actions: () => ({ restart: {} }),
  });
  async function prove() {
    await hang(scene);
    const written = writeLateRecords(scene, (input) => input.forceNewDeployment);
    const outcome = await scene.carryOut({ action: 'restart' });
    expect(written.hits).toHaveLength(1);
    await readToTheEnd(scene);

    const topic = scene.topics.payments;
    expect(scene.missing).toEqual([{ topic, partition: IDLE_PARTITION, from: 0n, to: BigInt(LATE_RECORDS) }]);
    expect(outcome).toMatchObject({ outcome: 'failed', reason: 'records-at-risk' });
    const range = `${topic}/${IDLE_PARTITION} offsets 0-${LATE_RECORDS - 1}`;
    await waitFor(
      `a page with ${range}`,
      () => stage.stack.pages().some(({ message }) => message.includes(range)),
      PATIENTLY,
    );
  }
  return { title: 'the records that a restart costs an idle partition are paged', scene, prove };
}

export function idleThroughRestart(stage: Stage) {
  const scene = new Backlog(stage, {
    name: 'idle-restart',
    idlePartition: true,
    actions: () => ({ restart: {} }),
  });
  async function prove() {
    await hang(scene);
    expect(await scene.carryOut({ action: 'restart' })).toMatchObject({ outcome: 'done', reason: 'restarted' });
    await readToTheEnd(scene);
    expect(scene.missing).toEqual([]);
  }
  return { title: 'a partition that stays idle neither refuses a restart nor fails it', scene, prove };
}

/** From then on the consumer has a position on every partition, if only in its memory. */
function awaitReading(scene: Backlog) {
  return waitFor(`${scene.group} to read`, () => scene.consumers.processed.size > 0, PATIENTLY);
}

async function hang(scene: Backlog) {
  await awaitReading(scene);
  await scene.consumers.running[0].set({ hung: true });
  scene.consumers.settings = { ...scene.consumers.settings, perRecordMs: 20 };
}

async function expectRefused(scene: Backlog, request: object, partition: number) {
  const changes = scene.service.history.length;
  const reply = await waitFor(
    `${scene.group} to be judged`,
    async () => {
      const reply = await scene.invoke({ ...request, execute: true });
      if (reply.status !== 'refused' || ['side-door', 'would-reset-offsets'].includes(reply.reason)) return reply;
      throw new Error(reply.sentence);
    },
    { ...PATIENTLY, everyMs: 5000 },
  );
  expect(reply.status).toBe('refused');
  expect(reply.sentence).toContain(`Partition ${partition} of ${scene.topics.payments} `);
  expect(reply.sentence).toContain('offsetReset: earliest');
  expect(scene.service.history).toHaveLength(changes);
}

async function expectNoPaymentLost(scene: Backlog, action: Stop) {
  const written = writeLateRecords(scene, (input) => input.desiredCount === 1 && scene.consumers.running.length === 0);
  const outcome = await scene.carryOut({ action });
  expect(outcome).toMatchObject({ outcome: 'done' });
  expect(written.hits).toHaveLength(1);
  await readToTheEnd(scene);
  expect(scene.producers.payments.sent.without(scene.consumers.processed)).toEqual([]);
  return outcome;
}

/** They are written when Lagwarden has made all its checks, just before ECS hears its call. */
function writeLateRecords(scene: Backlog, isCall: (input) => boolean) {
  return scene.stage.aws.inject({
    operation: 'UpdateService',
    when: ({ input }) => input.service === scene.group && isCall(input),
    before: () => scene.producers.payments.send(LATE_RECORDS, IDLE_PARTITION),
  });
}

/** A commit past one last record shows that whatever came before it has been processed, or never will be. */
async function readToTheEnd(scene: Backlog) {
  await scene.drain();
  await scene.producers.payments.send(1, IDLE_PARTITION);
  await awaitCommit(scene);
}

function awaitCommit(scene: Backlog) {
  const topic = scene.topics.payments;
  const atEnd = async () => {
    const { topics, committed } = await scene.read();
    return committed.get(topic)[IDLE_PARTITION] === topics.get(topic).partitions[IDLE_PARTITION].end;
  };
  return waitFor(`a commit at the end of ${topic}/${IDLE_PARTITION}`, atEnd, PATIENTLY);
}
