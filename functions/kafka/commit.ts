// The only write to a group: one OffsetCommit from outside the group. Unlike kafkajs's setOffsets, it never joins the group.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Commit, MAX_OFFSET } from '../model/snapshot';
import type { Broker, Brokers } from './brokers';
import type { CommitResult } from './cluster';
import { Failure, requestTimeoutMs, UNANSWERED } from './failure';
import { describeGroups } from './protocol/describe-groups';
import { findCoordinator } from './protocol/find-coordinator';
import { offsetCommit } from './protocol/offset-commit';

const RETRY_MS = 200;
const NOT_READY = ['COORDINATOR_NOT_AVAILABLE', 'COORDINATOR_LOAD_IN_PROGRESS', 'NOT_COORDINATOR'];
/** A coordinator may answer these after it has appended the commit, which may then still take effect. */
const IN_DOUBT = ['COORDINATOR_NOT_AVAILABLE', 'NOT_COORDINATOR', 'REQUEST_TIMED_OUT', 'UNKNOWN_SERVER_ERROR'];

export async function commitOffsets(
  brokers: Brokers,
  group: string,
  offsets: readonly Commit[],
): Promise<CommitResult[]> {
  for (const { topic, partition, offset } of offsets) {
    // Kafka would store a negative offset, and consumers would take it for none and apply auto.offset.reset.
    if (offset < 0n || offset > MAX_OFFSET) throw new RangeError(`${offset} is no offset for ${topic}-${partition}`);
  }
  // Even a commit of nothing creates the group.
  if (offsets.length === 0) return [];

  const coordinator = await readyCoordinator(brokers, group);
  if (typeof coordinator === 'string') return offsets.map((commit) => ({ ...commit, error: coordinator }));

  const inDoubt = (why: string): Error => new Error(`It is unknown whether the offsets were committed: ${why}`);
  const reply = await coordinator.ask(offsetCommit(group, offsets));
  if (reply instanceof Failure) throw inDoubt(reply.error);
  const answers = new Map(reply.map((answer) => [`${answer.partition}/${answer.topic}`, answer]));
  return offsets.map((commit) => {
    const answer = answers.get(`${commit.partition}/${commit.topic}`);
    if (!answer) throw inDoubt(UNANSWERED);
    if (answer.error && IN_DOUBT.includes(answer.error)) throw inDoubt(answer.error);
    return answer.error ? { ...commit, error: answer.error } : commit;
  });
}

/** Waits out a coordinator's move with reads alone, so that the write need not be repeated. Else the error's name. */
async function readyCoordinator(brokers: Brokers, group: string): Promise<Broker | string> {
  const giveUpAt = Date.now() + requestTimeoutMs(brokers.deadline);
  for (;;) {
    const coordinator = await askForCoordinator(brokers, group);
    const worthWaiting = typeof coordinator === 'string' && NOT_READY.includes(coordinator);
    if (!worthWaiting || Date.now() + RETRY_MS > giveUpAt) return coordinator;
    await sleep(RETRY_MS);
  }
}

async function askForCoordinator(brokers: Brokers, group: string): Promise<Broker | string> {
  const found = await brokers.askAny(findCoordinator(group));
  if (found instanceof Failure) return found.error;
  if (found.error) return found.error;
  const coordinator = brokers.at(found.address);
  const described = await coordinator.ask(describeGroups([group]));
  return (described instanceof Failure ? described.error : described[0]?.error) ?? coordinator;
}
