// Three real brokers, of which one hangs, talks nonsense, or dies.

import { inspectCluster } from '../../functions/kafka/inspect';
import { LIMITS } from '../../functions/kafka/limits';
import { KafkaPool } from '../../functions/kafka/pool';
import { Writer } from '../../functions/kafka/protocol/writer';
import { isUnreadable } from '../../functions/model/snapshot';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { freePort, LOOPBACK } from '../harness/ports';
import { waitFor } from '../harness/wait';
import { framed } from './proxy';
import { append, commit, EVERYTHING, snapshotOf, throughProxy, withCluster } from './reading';

/** Each partition of the offsets topic has one replica, on a node of its own. These ids hash to all three. */
const GROUPS = ['a', 'b', 'c'];
const FAULTY = 3;

let kafka: LocalKafka;
/** The group that the faulty node coordinates, and the others. */
let stricken: string;
let spared: string[];

beforeAll(async () => {
  const properties = {
    'offsets.topic.replication.factor': 1,
    'broker.heartbeat.interval.ms': 500,
  };
  kafka = await startKafka({ nodes: 3, properties });
  await kafka.createTopic('single', { assignment: [[1], [2], [3]] });
  await kafka.createTopic('replicated', { assignment: [[3, 1, 2]] });
  await append(kafka, 'single', [10, 20, 30]);
  await append(kafka, 'replicated', [40]);
  for (const group of GROUPS) {
    await commit(kafka, group, 'single', [1, 2, 3]);
    await commit(kafka, group, 'replicated', [4]);
  }
  for (const group of GROUPS) {
    await throughProxy(kafka.addresses(), {}, async (proxy) => {
      await snapshotOf(proxy, group);
      if (proxy.exchanges.find(({ api }) => api === 'OffsetFetch').node === FAULTY) stricken = group;
    });
  }
  spared = GROUPS.filter((group) => group !== stricken);
  expect(spared).toHaveLength(2);
}, 600_000);

afterAll(() => kafka?.stop());

const SEEN = { ...EVERYTHING, seen: GROUPS };
const atFaultyNode = (name, fault) => (exchange) =>
  exchange.node === FAULTY && exchange.api === name ? fault(exchange) : undefined;

/** The snapshot, and the errors of the faulty node. */
function readWith(tamper, { selection = SEEN, withinMs = 60_000 } = {}) {
  return throughProxy(kafka.addresses(), { tamper }, async (proxy) => {
    const snapshot = await snapshotOf(proxy, selection, withinMs);
    return { ...snapshot, faulty: proxy.addresses[FAULTY - 1] };
  });
}

function expectTheRestRead({ groups, topics }) {
  for (const group of spared) expect(groups.get(group).committed.get('single')).toEqual([1n, 2n, 3n]);
  expect(topics.get('single').partitions.slice(0, 2)).toMatchObject([{ end: 10n }, { end: 20n }]);
}

test.concurrent.each(['ApiVersions', 'ListGroups', 'DescribeGroups', 'OffsetFetch', 'ListOffsets'])(
  'a broker that hangs at %s costs only what it holds, before the deadline',
  async (api) => {
    const deadline = Date.now() + 20_000;
    const snapshot = await readWith(
      atFaultyNode(api, () => 'hang'),
      { withinMs: 20_000 },
    );
    expect(Date.now()).toBeLessThan(deadline);
    expectTheRestRead(snapshot);
    expect(snapshot.brokerErrors).toEqual([{ broker: snapshot.faulty, error: 'REQUEST_TIMED_OUT' }]);
    expect(snapshot.topics.get('single').partitions[2]).toEqual({ error: 'REQUEST_TIMED_OUT' });
    expect(snapshot.groups.get(stricken).error === undefined).toBe(api === 'ListOffsets');
  },
);

test.concurrent('commits that grew old while another broker hung are read again, so that no lag is made up', async () => {
  const hangWhileTheGroupMovesOn = async () => {
    await commit(kafka, spared[0], 'replicated', [9]);
    return 'hang';
  };
  const { groups } = await readWith(atFaultyNode('OffsetFetch', hangWhileTheGroupMovesOn), { withinMs: 20_000 });
  expect(groups.get(spared[0]).committed.get('replicated')).toEqual([9n]);
});

test.concurrent('when every broker hangs, the snapshot is blind, before the deadline', async () => {
  const deadline = Date.now() + 20_000;
  const { brokerErrors, groups } = await readWith(({ api }) => (api === 'Metadata' ? 'hang' : undefined), {
    withinMs: 20_000,
  });
  expect(Date.now()).toBeLessThan(deadline);
  expect(brokerErrors.map(({ error }) => error)).toEqual(Array(3).fill('REQUEST_TIMED_OUT'));
  expect(GROUPS.map((group) => groups.get(group).error)).toEqual(Array(3).fill('COORDINATOR_NOT_AVAILABLE'));
});

const sized = (size) => () => ({ raw: new Writer(false).int32(size).int32(0).bytes() });
test.each([
  ['a size of 2 GB', sized(2 ** 31 - 1), 'MALFORMED_REPLY'],
  ['a size of -4', sized(-4), 'MALFORMED_REPLY'],
  ['a size of 0', sized(0), 'MALFORMED_REPLY'],
  ["another request's id", ({ reply }) => ({ raw: framed({ correlationId: 999, body: reply }) }), 'MALFORMED_REPLY'],
  ['half a reply', ({ reply }) => reply.subarray(0, reply.length >> 1), 'MALFORMED_REPLY'],
  ['four billion groups', () => Buffer.from('0000000000ffffffff0f', 'hex'), 'MALFORMED_REPLY'],
  ['by hanging up', () => 'hang up', 'NETWORK_EXCEPTION'],
])('a broker that answers %s is an error of its own', async (_, fault, error) => {
  const snapshot = await readWith(atFaultyNode('OffsetFetch', fault));
  expectTheRestRead(snapshot);
  expect(snapshot.brokerErrors).toEqual([{ broker: snapshot.faulty, error: expect.stringContaining(error) }]);
  expect(snapshot.groups.get(stricken).error).toContain(error);
});

/** The body of a flexible reply that begins with the throttle time. */
function replyOf(write) {
  const to = new Writer(true).noTags().int32(0);
  write(to);
  return to.noTags().bytes();
}
const listing = (error, ids) =>
  replyOf((to) => to.int16(error).structs(ids, (id) => to.string(id).string('').string('Empty').string('classic')));

test('a coordinator that is loading is a broker error, so its groups are not taken for deleted', async () => {
  const snapshot = await readWith(
    atFaultyNode('ListGroups', () => listing(14, [])),
    { selection: EVERYTHING },
  );
  expectTheRestRead(snapshot);
  expect(snapshot.brokerErrors).toEqual([{ broker: snapshot.faulty, error: 'COORDINATOR_LOAD_IN_PROGRESS' }]);
});

test.each([
  ['no broker', () => listing(0, [])],
  ['every broker', () => listing(0, GROUPS)],
])('a group on the move, listed by %s, is still read from its coordinator', async (_, reply) => {
  const { groups, brokerErrors } = await readWith(({ api }) => (api === 'ListGroups' ? reply() : undefined));
  for (const group of GROUPS) expect(groups.get(group).committed.get('single')).toEqual([1n, 2n, 3n]);
  expect(brokerErrors).toEqual([]);
});

/** The Metadata reply, saying that there is no such topic. Its error code stands before its name and the name's length. */
function denying(topic, { api, reply }) {
  const at = api === 'Metadata' ? reply.indexOf(topic) : -1;
  if (at < 0) return undefined;
  const denial = Buffer.from(reply);
  denial.writeInt16BE(3, at - 3);
  return denial;
}
const described = (error, ids) =>
  replyOf((to) =>
    to.structs(ids, (id) =>
      to
        .int16(error)
        .string(id)
        .string('')
        .string('')
        .string('')
        .structs([], () => {})
        .int32(0),
    ),
  );
const asRemediator = (tamper, named) =>
  throughProxy(kafka.addresses(), { tamper }, (proxy) => {
    const pool = new KafkaPool(async () => ({ name: 'main', bootstrap: proxy.addresses }), 60_000);
    return pool.use({ name: 'main' }, (cluster) => cluster.snapshot({ named })).finally(() => pool.close());
  });

describe('where the offsets topic is hidden', () => {
  const hidden = (exchange) => denying('__consumer_offsets', exchange);
  /** Nobody coordinates the stricken group. */
  const lost = (listed) => (exchange) => {
    if (exchange.api === 'ListGroups') return listing(0, exchange.node === 1 ? listed : []);
    return exchange.api === 'DescribeGroups' ? described(16, [stricken]) : hidden(exchange);
  };
  const hungUp = (exchange) => atFaultyNode('DescribeGroups', () => 'hang up')(exchange) ?? lost([])(exchange);

  test.each([
    ['was seen before', () => readWith(lost([]), { selection: { named: [], seen: [stricken] } })],
    ['the remediator names', () => asRemediator(lost([]), [stricken])],
    ['is named while others are listed', () => readWith(lost(['other']), { selection: { named: [stricken] } })],
    ['is named while a broker fails', () => readWith(hungUp, { selection: { named: [stricken] } })],
  ])('a group that %s is unknown while it has no coordinator', async (_, read) => {
    expect((await read()).groups.get(stricken)?.error).toBe('COORDINATOR_NOT_AVAILABLE');
  });

  test('a group is absent once its coordinator says so', async () => {
    expect([...(await asRemediator(hidden, ['never-made', stricken])).groups.keys()]).toEqual([stricken]);
  });
});

test('a coordinator that answers GROUP_ID_NOT_FOUND has said that the group is gone', async () => {
  // 'f' hashes to the same partition as 'c', 'e' as 'b', and 'd' as 'a'.
  const id = String.fromCharCode(stricken.charCodeAt(0) + 3);
  expect(
    (
      await asRemediator(
        atFaultyNode('DescribeGroups', () => described(69, [id])),
        [id],
      )
    ).groups.size,
  ).toBe(0);
});

test.each(['ApiVersions', 'ListGroups', 'DescribeGroups', 'OffsetFetch'])(
  'while a broker hangs up at %s, a named group is absent only if it is known not to exist',
  async (api) => {
    const missing = (id) => String.fromCharCode(id.charCodeAt(0) + 3);
    const named = [...GROUPS, ...GROUPS.map(missing)];
    const { groups, brokerErrors } = await asRemediator(
      atFaultyNode(api, () => 'hang up'),
      named,
    );
    expect(brokerErrors).toHaveLength(1);
    const state = (id) => (groups.has(id) ? (groups.get(id).error ? 'error' : 'read') : 'absent');
    expect([stricken, missing(stricken)].map(state)).toEqual(['error', 'error']);
    for (const id of spared) expect([id, missing(id)].map(state)).toEqual(['read', 'absent']);
  },
);

test('a topic is not taken for deleted on the word of one broker whose metadata is behind', async () => {
  let behind: number;
  const { topics } = await readWith((exchange) => {
    const denial = denying('single', exchange);
    if (denial) behind ??= exchange.node;
    return exchange.node === behind ? denial : undefined;
  });
  expect(topics.get('single')?.partitions).toMatchObject([{ end: 10n }, { end: 20n }, { end: 30n }]);
});

test('a leader that has just moved is asked for again', async () => {
  let stale = true;
  const notLeader = replyOf((to) =>
    to.structs(
      [
        ['single', 2],
        ['replicated', 0],
      ],
      ([topic, partition]) =>
        to.string(topic).structs([partition], () => to.int32(partition).int16(6).int64(-1n).int64(-1n).int32(-1)),
    ),
  );
  const once = () => {
    const reply = stale ? notLeader : undefined;
    stale = false;
    return reply;
  };
  const { topics } = await readWith(atFaultyNode('ListOffsets', once));
  expect(topics.get('single').partitions[2]).toEqual({ start: 0n, stable: 30n, end: 30n });
  const always = await readWith(atFaultyNode('ListOffsets', () => notLeader));
  expect(always.topics.get('single').partitions[2]).toEqual({ error: 'NOT_LEADER_OR_FOLLOWER' });
});

/** One group's commits on so many topics, each on the last partition that a topic may have. */
const farCommits = (topics) => () =>
  replyOf((to) =>
    to.structs([stricken], (group) => {
      to.string(group).structs([...Array(topics).keys()], (topic) => {
        to.string(`t ${topic}`).structs([LIMITS.partitions - 1], (last) =>
          to.int32(last).int64(1n).int32(-1).string('').int16(0),
        );
      });
      to.int16(0);
    }),
  );
test.each([
  [
    '50,000 groups',
    'ListGroups',
    () =>
      listing(
        0,
        Array.from({ length: LIMITS.groups }, (_, index) => `g${index}`),
      ),
  ],
  ['5,000,000 committed offsets', 'OffsetFetch', farCommits(11)],
  ['500,000 partitions', 'OffsetFetch', farCommits(2)],
])('more than %s are refused, with the limit and the way out', async (limit, api, reply) => {
  const { brokerErrors, groups } = await readWith(atFaultyNode(api, reply));
  expect(brokerErrors[0].error).toBe(
    `LIMIT_EXCEEDED: one snapshot reads at most ${limit}. Raise shards, or match fewer groups`,
  );
  expect([...groups.values()].map(({ error }) => error !== undefined)).toEqual([true, true, true]);
});

describe('a commit', () => {
  const offsets = [{ topic: 'single', partition: 0, offset: 1n }];
  const commitWith = (tamper) =>
    throughProxy(kafka.addresses(), { tamper }, (proxy) =>
      withCluster(proxy, (cluster) => cluster.commit(stricken, offsets)),
    );
  const timedOut = replyOf((to) => to.structs([0], () => to.string('single').structs([0], () => to.int32(0).int16(7))));

  test.each([
    ['whose reply is lost', () => 'hang up'],
    ['that the coordinator could not replicate in time', () => timedOut],
  ])('%s throws, since it may have been written', async (_, fault) => {
    await expect(commitWith(atFaultyNode('OffsetCommit', fault))).rejects.toThrow('It is unknown whether');
  });

  test('that never reached the coordinator says so for each partition', async () => {
    const results = await commitWith(atFaultyNode('ApiVersions', () => 'hang up'));
    expect(results).toEqual([{ ...offsets[0], error: expect.stringContaining('NETWORK_EXCEPTION') }]);
  });
});

test('one live bootstrap address is enough, and inspection still names the dead one', async () => {
  const dead = `${LOOPBACK}:${await freePort()}`;
  const connection = { name: 'main', bootstrap: [dead, kafka.addresses()[0]] };
  const { brokerErrors, groups } = await snapshotOf(connection, EVERYTHING);
  expect([brokerErrors, groups.size]).toEqual([[], 3]);

  const { brokers, listed } = await inspectCluster(connection, Date.now() + 60_000, { groups: ['a', 'z'], topics: [] });
  expect(listed.toSorted()).toEqual(GROUPS);
  expect(Object.fromEntries(brokers.map(({ broker, failure }) => [broker, failure?.stage]))).toStrictEqual(
    Object.fromEntries([[dead, 'route'], ...kafka.addresses().map((address) => [address, undefined])]),
  );
});

test('a broker that is killed costs what it alone held, at no moment looks like less, and is read again once back', async () => {
  await withCluster(
    kafka,
    async (cluster) => {
      const history = [];
      const until = (what, check) =>
        waitFor(what, async () => {
          history.push(await cluster.snapshot(EVERYTHING), await cluster.snapshot(SEEN));
          return check(history.at(-1)) && history.at(-1);
        });
      await cluster.snapshot(EVERYTHING);
      await kafka.stopNode(FAULTY, 'SIGKILL');

      const fenced = await until('the failover', ({ topics }) => topics.get('replicated').partitions[0].end === 40n);
      expectTheRestRead(fenced);
      expect(fenced.topics.get('single').partitions[2]).toEqual({ error: 'LEADER_NOT_AVAILABLE' });
      await until('the fence', ({ brokerErrors }) => brokerErrors[0].broker === `node ${FAULTY}`);
      expect(history.at(-1).groups.get(stricken).error).toBe('COORDINATOR_NOT_AVAILABLE');
      for (const { brokerErrors } of history) expect(brokerErrors).not.toEqual([]);

      await kafka.startNode(FAULTY);
      const whole = ({ brokerErrors, groups, topics }) =>
        brokerErrors.length === 0 && !groups.get(stricken).error && !topics.get('single').partitions.some(isUnreadable);
      const back = await until('the revert', whole);
      expect(back.groups.get(stricken).committed.get('single')).toEqual([1n, 2n, 3n]);
      for (const { groups } of history.filter((_, index) => index % 2 === 1)) {
        const group = groups.get(stricken);
        expect(group.error !== undefined || group.committed.size === 2).toBe(true);
      }
    },
    300_000,
  );
}, 300_000);
