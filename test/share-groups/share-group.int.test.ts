// Kafka's own share consumers on a real broker, through the deployed stack.

import { lagwardenJson } from '../cli/lagwarden';
import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { EcsService } from '../harness/aws/ecs-service';
import { type Producer, startProducer } from '../harness/kafka/producer';
import { waitFor } from '../harness/wait';
import { PATIENTLY, Scene, SELDOM } from '../remediation/deployed/scene';
import { proveAtOnce, Stage } from '../remediation/deployed/stage';

jest.setTimeout(900_000);

/** Records a second, for one member. */
const CAPACITY = 5;

/** A share group on a topic of its name, with one partition. */
class Queue extends Scene {
  producer: Producer;
  service: EcsService;

  get rule() {
    const actions = {
      scale: { maxTasks: 3, drainWithin: '30s' },
      skip: { dropTolerant: [this.group], whenOlderThan: '5s' },
    };
    const target = { ecs: { cluster: 'apps', service: this.group } };
    return { match: this.group, mode: 'auto', window: '50s', growth: 100, target, actions };
  }

  async set() {
    await this.stage.kafka.createTopic(this.group);
    this.producer = await startProducer({ bootstrap: this.stage.kafka.bootstrap, topic: this.group });
  }

  async begin() {
    const { group, stage } = this;
    const settings = { bootstrap: stage.kafka.bootstrap, group, topics: [group], perRecordMs: 1000 / CAPACITY };
    this.consumers = new ConsumerTasks({ ...settings, protocol: 'share' });
    this.service = stage.aws.ecs.addService({
      cluster: 'apps',
      service: group,
      desired: 1,
      start: this.consumers.start,
    });
    await this.producer.set({ rate: 2 });
  }

  clear() {
    return this.producer?.kill();
  }
}

const stage = new Stage();
const [surge, hang] = [new Queue(stage, 'surge'), new Queue(stage, 'hang')];

beforeAll(() => stage.open([surge, hang]));
afterAll(() => stage.close());

async function scaledPastThePartitions() {
  await surge.calm();
  await surge.producer.set({ rate: 1.8 * CAPACITY });
  expect(await surge.outcomeOf('scale')).toMatchObject({ outcome: 'done' });
  expect(surge.pages[0].figures.diagnosis).toBe('overloaded');
  const draining = async () => {
    const { members, output } = await surge.status();
    return members > 1 && output > 1.5 * CAPACITY;
  };
  await waitFor('several members to read the one partition', draining, SELDOM);
}

async function pagedForAHang() {
  await hang.calm();
  await hang.consumers.set({ hung: true });
  const page = await waitFor('a page', () => hang.pages[0], PATIENTLY);
  expect(page).toMatchObject({ urgency: 'page', figures: { diagnosis: 'stalled' } });
  expect(page.cause[0]).toContain('acknowledged');
  expect(await hang.invoke({ action: 'skip', execute: true })).toMatchObject({
    status: 'refused',
    reason: 'share-group',
  });

  await hang.producer.set({ rate: 0 });
  const { bootstrap } = stage.kafka;
  const { stdout } = await stage.kafka.tool('ShareGroupCommand', ['--describe', '--offsets', '--group', hang.group]);
  const [heading, row] = stdout
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  const [lag, start] = ['LAG', 'START-OFFSET'].map((column) => Number(row[heading.indexOf(column)]));
  const { json } = await lagwardenJson(['describe', '--bootstrap', bootstrap, '--group', hang.group]);
  expect(lag).toBeGreaterThan(50);
  expect(json.groups).toMatchObject([{ type: 'share', lag, partitions: [{ committed: start }] }]);
  await waitFor('the sampler to agree', async () => (await hang.status()).lag === BigInt(lag), SELDOM);
}

proveAtOnce([
  { title: 'a surge on one partition is scaled to several tasks', prove: scaledPastThePartitions },
  {
    title: "a hang is paged, its offsets are not moved, and its lag is that of Kafka's own tool",
    prove: pagedForAHang,
  },
]);

test('one request gives the lag of all the share groups of a coordinator', () => {
  const asked = stage.proxy.exchanges.filter(({ api }) => api === 'DescribeShareGroupOffsets');
  expect(asked.filter(({ request }) => request.includes('surge') && request.includes('hang')).length).toBeGreaterThan(
    5,
  );
});
