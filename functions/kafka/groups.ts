// Reads groups' members and commits from their coordinators, in a few requests for each broker.

import type { Group } from '../model/snapshot';
import type { Broker } from './brokers';
import type { Located } from './coordinators';
import { Failure, TIMED_OUT, UNANSWERED } from './failure';
import { checkLimit } from './limits';
import { describeGroups, type GroupDescription } from './protocol/describe-groups';
import { consumerGroupDescribe, shareGroupDescribe, streamsGroupDescribe } from './protocol/describe-modern-groups';
import { type Commits, OFFSET_FETCH_MANY, offsetFetchMany, offsetFetchOne } from './protocol/offset-fetch';
import { groupBy } from './protocol/request';

/** Keeps replies to a few megabytes, and lets us decode one while the broker prepares the next. */
const GROUPS_A_REQUEST = 250;

/** Each kind of group has a request of its own, and is not found by the others. */
const DESCRIBERS = {
  classic: describeGroups,
  consumer: consumerGroupDescribe,
  streams: streamsGroupDescribe,
  share: shareGroupDescribe,
};
type Kind = keyof typeof DESCRIBERS;
const KINDS = Object.keys(DESCRIBERS) as Kind[];

export function unreadableGroup(error: string): Group {
  return { type: 'classic', state: 'Unknown', members: [], committed: new Map(), error };
}

export async function readGroups(located: readonly Located[]): Promise<Map<string, Group>> {
  const answering = [...new Set(located.map(({ coordinator }) => coordinator))].filter(({ failure }) => !failure);
  const groups = await readOnce(located);
  // While we waited for one that hung, the others' commits grew old, and what has arrived since would pass for lag.
  return answering.some(({ failure }) => failure?.error === TIMED_OUT) ? readOnce(located) : groups;
}

async function readOnce(located: readonly Located[]): Promise<Map<string, Group>> {
  const groups = new Map<string, Group>();
  let offsets = 0;
  const count = ({ committed }: Commits): void => {
    for (const partitions of committed.values()) offsets += partitions.length;
    checkLimit('committedOffsets', offsets);
  };

  const readFrom = async ([broker, held]: [Broker, Located[]]): Promise<void> => {
    const [descriptions, commits] = await Promise.all([describe(broker, held), fetchCommits(broker, held, count)]);
    for (const one of held) {
      const group = combine(one, descriptions.get(one.id), commits.get(one.id));
      if (group) groups.set(one.id, group);
    }
  };
  await Promise.all([...groupBy(located, ({ coordinator }) => coordinator)].map(readFrom));
  return groups;
}

function combine(
  located: Located,
  description?: GroupDescription | Failure,
  commits?: Commits | Failure,
): Group | undefined {
  if (description instanceof Failure) return unreadableGroup(description.error);
  if (!commits || commits instanceof Failure) return unreadableGroup(commits?.error ?? UNANSWERED);
  // Some brokers answer so for a group that has no commits of this kind.
  const commitsError = commits.error === 'GROUP_ID_NOT_FOUND' ? undefined : commits.error;
  if (!description) {
    // It exists, but as a kind that we cannot describe. It may well have members, so it must not look empty.
    const exists = located.listing !== undefined || commits.committed.size > 0;
    const error = commitsError ?? (exists ? 'GROUP_ID_NOT_FOUND' : undefined);
    return error ? unreadableGroup(error) : undefined;
  }
  const { type, state, members, epoch } = description;
  const error = description.error ?? commitsError;
  return error ? { ...unreadableGroup(error), type } : { type, state, members, epoch, committed: commits.committed };
}

/** A group that no request finds is left out. */
async function describe(broker: Broker, groups: readonly Located[]): Promise<Map<string, GroupDescription | Failure>> {
  const found = new Map<string, GroupDescription | Failure>();
  const ask = async (kind: Kind, ids: readonly string[]): Promise<void> => {
    const request = DESCRIBERS[kind](ids);
    if (kind !== 'classic' && !(await broker.speaks(request.api))) return;
    const reply = await broker.ask(request);
    const answers = new Map(reply instanceof Failure ? [] : reply.map((group) => [group.id, group]));
    for (const id of ids) {
      const answer = reply instanceof Failure ? reply : (answers.get(id) ?? new Failure('request', UNANSWERED));
      if (!isOfAnotherKind(answer)) found.set(id, answer);
    }
  };
  const askAll = (kind: Kind, which: (group: Located) => boolean): Promise<unknown> =>
    Promise.all(batches(groups.filter(which)).map((ids) => ask(kind, ids)));

  await Promise.all(KINDS.map((kind) => askAll(kind, (group) => likelyKind(group) === kind)));
  // Older listings do not tell KIP-848 groups from classic ones, and a group changes kind when its members do.
  for (const kind of KINDS) await askAll(kind, (group) => !found.has(group.id) && likelyKind(group) !== kind);
  return found;
}

export function likelyKind({ listing }: Located): Kind {
  const hint = listing?.type ?? (listing?.protocolType === 'consumer' ? 'classic' : listing?.protocolType);
  return KINDS.find((kind) => kind === hint) ?? 'classic';
}

function isOfAnotherKind(answer: GroupDescription | Failure): boolean {
  if (answer instanceof Failure) return false;
  // Kafka 3.7 to 3.9 offer ConsumerGroupDescribe, and answer UNSUPPORTED_VERSION while KIP-848 is switched off.
  return answer.error ? ['GROUP_ID_NOT_FOUND', 'UNSUPPORTED_VERSION'].includes(answer.error) : answer.state === 'Dead';
}

async function fetchCommits(
  broker: Broker,
  groups: readonly Located[],
  count: (commits: Commits) => void,
): Promise<Map<string, Commits | Failure>> {
  const found = new Map<string, Commits | Failure>();
  const requests = (await broker.speaks(OFFSET_FETCH_MANY))
    ? batches(groups).map((ids) => ({ ids, request: offsetFetchMany(ids) }))
    : groups.map(({ id }) => ({ ids: [id], request: offsetFetchOne(id) }));

  await Promise.all(
    requests.map(async ({ ids, request }) => {
      const reply = await broker.ask(request);
      if (reply instanceof Failure) {
        for (const id of ids) found.set(id, reply);
        return;
      }
      for (const commits of reply) {
        count(commits);
        found.set(commits.id, commits);
      }
    }),
  );
  return found;
}

export function batches(groups: readonly Located[]): string[][] {
  return Array.from({ length: Math.ceil(groups.length / GROUPS_A_REQUEST) }, (_, batch) =>
    groups.slice(batch * GROUPS_A_REQUEST, (batch + 1) * GROUPS_A_REQUEST).map(({ id }) => id),
  );
}
