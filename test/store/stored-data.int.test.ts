// Every release must open the tables that earlier ones wrote. record-table.ts tells the story that these hold.

import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { logger } from '../../functions/aws/logger';
import { readTrialReceipt, trialReason } from '../../functions/doctor/test-page';
import { shardOf } from '../../functions/model/matching';
import { ShardSampler } from '../../functions/sampling/shard-sampler';
import { readCloseRequests, readPauses } from '../../functions/store/controls';
import { readDeployment, writeDeployment } from '../../functions/store/deployment';
import { DynamoTable } from '../../functions/store/dynamo-table';
import { listIncidents } from '../../functions/store/incidents';
import { readJournal } from '../../functions/store/journal';
import { readLeadUp } from '../../functions/store/lead-up';
import { readLedgers } from '../../functions/store/ledgers';
import { readManifest, readManifests } from '../../functions/store/manifest';
import { readNotificationLogs, readPage } from '../../functions/store/notification-log';
import { loadShardState } from '../../functions/store/shard-state';
import { readStatuses } from '../../functions/store/statuses';
import { FORMAT_VERSION } from '../../functions/store/table';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { createTable, readFixture, scan } from './dynamo';

const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);

let aws: LocalAws;
let client: DynamoDBClient;

beforeAll(async () => {
  logger.setLogLevel('SILENT');
  aws = await startLocalAws();
  client = new DynamoDBClient(aws.clientConfig);
}, 600_000);
afterAll(() => aws?.stop());

async function restore(TableName: string, items) {
  await createTable(client, TableName);
  for (const Item of items) await client.send(new PutItemCommand({ TableName, Item }));
  return new DynamoTable(client, TableName);
}

/** A round in which Kafka cannot be reached, so that all it knows comes from the table. */
function blindRound(table, config, time: number, shard = 0) {
  const unreachable = () => Promise.reject(new Error('unreachable'));
  const around = { table, openKafka: unreachable, targets: { ecs: { send: unreachable } }, publish: async () => {} };
  const sampler = new ShardSampler({ ...around, now: () => time });
  return sampler.round({ config, cluster: config.clusters.main, shard, deadline: time + 10_000 });
}

function endsOf({ ends: { topics, frames } }, topic: string) {
  const { columns } = topics.get(topic);
  return frames.map(({ time, ends }) => [
    time,
    columns.map(({ slot, base, since }) => time >= since && Number(base) + ends[slot]),
  ]);
}

describe.each(FORMATS)('a table of format %i', (format) => {
  test('opens whole', async () => {
    const items = readFixture(format);
    const table = await restore(`whole-${format}`, items);
    const reads = (['get', 'getMany', 'query'] as const).map((method) => jest.spyOn(table, method));
    const keysOf = (pk: string) => items.filter((item) => item.pk.S === pk).map(({ sk }) => sk.S);

    const { config } = await readDeployment(table);
    expect(config.groups.map(({ id, windowMs }) => [id, windowMs])).toEqual([
      ['main/billing', 50_000],
      ['main/checkout', 50_000],
    ]);

    const [status] = await readStatuses(table);
    const billing = status.groups.find(({ group }) => group === 'billing');
    expect(billing).toMatchObject({ severity: 1, lag: expect.any(BigInt), coverage: { total: 6 } });
    const [manifest] = await readManifests(table);
    const { history } = await loadShardState(table, manifest);
    const { committed } = history.groups.get('billing').past.cursors.get('orders');
    expect(billing.partitions.length).toBeGreaterThan(0);
    for (const row of billing.partitions) expect(committed[row.partition]).toBe(row.committed);
    expect(history.ends.frames.length).toBeGreaterThan(10);
    expect((await readLeadUp(table, manifest, new Map([['billing', 0]]))).get('billing').at(-1).lag).toBe(
      Number(billing.lag),
    );

    const [open] = await listIncidents(table, { cluster: 'main', group: 'billing', limit: 9 });
    const [closed] = await listIncidents(table, { cluster: 'main', group: 'checkout', limit: 9 });
    for (const scope of [{}, { cluster: 'main' }])
      expect(await listIncidents(table, { ...scope, limit: 9 })).toEqual([open, closed]);
    expect(open.latest.incident).toEqual(billing.incident);
    expect(closed.timeline.at(-1).time).toBe(closed.latest.incident.closed.at);
    expect(await readCloseRequests(table)).toMatchObject([{ incident: closed.latest.incident.id }]);
    expect(await readPauses(table, status.time)).toMatchObject([{ group: 'checkout', reason: 'the bot is blocked' }]);

    const ledgers = await readLedgers(table);
    expect(ledgers.get('ecs/shop/billing').loans).toMatchObject([{ kind: 'tasks', original: 2 }]);
    const [skip] = ledgers.get('ecs/shop/checkout').actions;
    expect(skip.ranges[0]).toMatchObject({ topic: 'clicks', from: expect.any(BigInt) });
    const journals = await Promise.all(
      ['billing', 'checkout'].map((group) => readJournal(table, { of: { cluster: 'main', group } })),
    );
    expect(journals[1].find(({ kind }) => kind === 'outcome')).toMatchObject({ outcome: 'done', action: skip.id });
    expect(await readJournal(table)).toEqual(expect.arrayContaining(journals.flat()));

    const logs = (await readNotificationLogs(table)).map(({ log }) => log.group);
    expect(logs).toEqual(expect.arrayContaining(['billing', 'checkout']));
    for (const id of keysOf('pages#body')) expect(await readPage(table, id)).toMatchObject({ id });
    const [, trial] = keysOf('pages#trial')[0].split(' ');
    expect(await readTrialReceipt(table, trialReason(trial))).toEqual([{ channel: 'default' }]);

    const read = (await Promise.all(reads.flatMap(({ mock }) => mock.results.map(({ value }) => value)))).flat();
    const revisions = new Set(read.map((item) => item?.revision));
    const listed = new Set(Object.values(manifest.parts).flatMap((chunks) => chunks.map(([slot]) => slot)));
    const isSpareSlot = ({ pk, sk }) => pk.S.startsWith('shard/') && !listed.has(sk.S);
    expect(items.filter((item) => !revisions.has(item.revision.S) && !isSpareSlot(item))).toEqual([]);

    const next = await blindRound(table, config, status.time + 10_000);
    expect(next.groups.find(({ group }) => group === 'billing').incident.id).toBe(billing.incident.id);
  });

  test.each([1, 2])('loses nothing when it is written anew for %i shards', async (shards) => {
    const table = await restore(`anew-${format}-${shards}`, readFixture(format));
    const { config } = await readDeployment(table);
    const [{ time }] = await readStatuses(table);
    const before = await loadShardState(table, (await readManifests(table))[0]);

    const id = { cluster: 'main', shard: shardOf('billing', shards), shards };
    await blindRound(
      table,
      { ...config, clusters: { main: { ...config.clusters.main, shards } } },
      time + 10_000,
      id.shard,
    );
    const { history, records } = await loadShardState(table, await readManifest(table, id));
    expect(history.groups.get('billing').past).toEqual(before.history.groups.get('billing').past);
    expect(endsOf(history, 'orders').slice(0, -1)).toEqual(endsOf(before.history, 'orders'));
    const timelineIn = (all) => all.find(({ latest }) => latest.group === 'billing').timeline;
    expect(timelineIn(records).slice(0, -1)).toEqual(timelineIn(before.records));
  });
});

test("an upgrade leaves every item to the first release's functions until the new sampler has run", async () => {
  const table = await restore('side-by-side', readFixture(1));
  const newerKeys = async () =>
    new Set((await scan(client, 'side-by-side')).filter(({ format }) => format.N !== '1').map(({ pk }) => pk.S));
  const deployment = await readDeployment(table);
  await writeDeployment(table, deployment);
  expect(await newerKeys()).toEqual(new Set());

  const [{ time }] = await readStatuses(table);
  await blindRound(table, deployment.config, time + 10_000);
  expect(await newerKeys()).toEqual(new Set(['shard', 'shard/main/0-of-1']));
  // Lead-up parts of both formats now lie side by side.
  const leadUp = await readLeadUp(table, (await readManifests(table))[0], new Map([['billing', time]]));
  expect(leadUp.get('billing').map((point) => point.time)).toEqual([time, time + 10_000]);
});

test.each(['shard', 'shard/main/0-of-1', 'ledger'])(
  'a sampler that finds newer items under %s refuses, and leaves the table as it was',
  async (pk) => {
    const name = `newer-${pk.replaceAll('/', '-')}`;
    const newer = { format: { N: String(FORMAT_VERSION + 1) } };
    const table = await restore(
      name,
      readFixture(FORMAT_VERSION).map((item) => (item.pk.S === pk ? { ...item, ...newer } : item)),
    );
    const before = await scan(client, name);
    const { config } = await readDeployment(table);
    await expect(blindRound(table, config, Date.now())).rejects.toThrow('written by a newer Lagwarden');
    expect(await scan(client, name)).toEqual(before);
  },
);
