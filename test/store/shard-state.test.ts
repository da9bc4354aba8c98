import { logger } from '../../functions/aws/logger';
import { shardOf } from '../../functions/model/matching';
import { readManifest } from '../../functions/store/manifest';
import { MemoryTable } from '../../functions/store/memory-table';
import { loadShardState, saveShardState } from '../../functions/store/shard-state';
import { historyOf, NOW } from './histories';

logger.setLogLevel('SILENT');

const ALL = historyOf(120);
const idOf = (shard: number, shards: number) => ({ cluster: 'main', shard, shards });
const groupsOf = (shard: number, shards: number) =>
  new Map([...ALL.groups].filter(([group]) => shardOf(group, shards) === shard));
const load = async (table, id) => loadShardState(table, await readManifest(table, id));

async function save(table, id, history, time = NOW) {
  const groups = [...history.groups].map(([group, { verdict }]) => ({ group, ...verdict, lag: 0n, topics: [] }));
  const status = { ...id, time, sampleEveryMs: 60_000, groups, recentlyClosed: [] };
  const { manifest } = await load(table, id);
  await saveShardState(table, manifest, { history, records: [], status, summary: { ...id, time, patterns: [] } });
}

async function tableOf(shards: number, change = {}) {
  const table = new MemoryTable();
  for (let shard = 0; shard < shards; shard++)
    await save(table, idOf(shard, shards), { ...ALL, groups: groupsOf(shard, shards), ...change[shard] });
  return table;
}

async function lose(table, pk: string, prefix = '') {
  for (const item of await table.query(pk, { prefix })) await table.delete(item);
}

test('a round writes no episode, point or frame that is already stored', async () => {
  const table = await tableOf(1);
  const replace = jest.spyOn(table, 'replace');
  await save(table, idOf(0, 1), (await load(table, idOf(0, 1))).history, NOW + 1);
  const kinds = replace.mock.calls.map(([{ sk }]) => sk.split('/')[0]);
  expect(new Set(kinds)).toEqual(new Set(['main', 'history', 'status', 'incidents', 'lead-up']));
});

test('habits outlive every frame', async () => {
  const table = await tableOf(1);
  await lose(table, 'shard/main/0-of-1', 'frame/');
  expect((await load(table, idOf(0, 1))).history.groups).toEqual(ALL.groups);
});

test('a lost part is written again if history comes to hold the same', async () => {
  const table = await tableOf(1);
  await lose(table, 'shard/main/0-of-1', 'episodes/');
  await save(table, idOf(0, 1), ALL);
  expect((await load(table, idOf(0, 1))).history).toEqual(ALL);
});

describe('a new shard', () => {
  test.each([
    [1, 3],
    [3, 1],
    [2, 3],
    [4, 6],
  ])('inherits all that is known of its groups and their topics, from %i shards to %i', async (from, to) => {
    const table = await tableOf(from);
    for (let shard = 0; shard < to; shard++) {
      const { history } = await load(table, idOf(shard, to));
      expect(history).toEqual({ ...ALL, groups: groupsOf(shard, to) });
      await save(table, idOf(shard, to), history, NOW + 1);
    }
  });

  test.each(['', 'history/'])('inherits from the others when one old shard has lost its %s items', async (prefix) => {
    const table = await tableOf(2);
    await lose(table, 'shard/main/1-of-2', prefix);
    const { history } = await load(table, idOf(0, 1));
    expect(new Map([...history.groups].filter(([, { past }]) => past))).toEqual(groupsOf(0, 2));
  });

  test('does not start afresh because the table refused a read', async () => {
    const table = await tableOf(2);
    jest.spyOn(table, 'getMany').mockRejectedValueOnce(new Error('throttled'));
    await expect(load(table, idOf(0, 1))).rejects.toThrow('throttled');
  });

  test('takes a group from the shard that judged it last, when `shards` changes again half way', async () => {
    const table = await tableOf(1);
    const later = new Map([...groupsOf(0, 2)].map(([group, known]) => [group, { ...known, blindSince: NOW + 1 }]));
    await save(table, idOf(0, 2), { ...ALL, groups: later }, NOW + 1);
    const expected = [...groupsOf(1, 3)].map(([group, known]) => [group, later.get(group) ?? known]);
    expect((await load(table, idOf(1, 3))).history.groups).toEqual(new Map(expected));
  });

  test("keeps an old shard's alarm on, and its outage", async () => {
    const cluster = { readings: [], alarm: true, outage: { since: NOW - 9000, lastFailedAt: NOW } };
    expect((await load(await tableOf(2, { 1: { cluster } }), idOf(0, 1))).history.cluster).toEqual(cluster);
  });
});
