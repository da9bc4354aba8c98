// `deadLetter` and `redrive` on a real broker, through the deployed stack.

import { expectCallsAllowed } from '../harness/aws/permissions';
import { waitFor } from '../harness/wait';
import { PATIENTLY } from '../remediation/deployed/scene';
import { proveAtOnce, Stage } from '../remediation/deployed/stage';
import { BadRecord, CONTENT } from './bad-record';

jest.setTimeout(900_000);

const stage = new Stage();
// kafkajs alone reads on from other partitions while one is blocked, and of the codecs it reads only gzip.
const byItself = new BadRecord(stage, 'by-itself', { fault: 'stuckAt', codec: 'gzip', mode: 'auto' });
const client = 'librdkafka';
const killed = new BadRecord(stage, 'killed', { fault: 'crashAt', codec: 'snappy', client });
const blocking = new BadRecord(stage, 'blocking', { fault: 'stuckAt', codec: 'zstd', protocol: 'consumer', client });
const crashing = new BadRecord(stage, 'crashing', { fault: 'crashAt', codec: 'lz4', protocol: 'consumer', client });
const transactions = new BadRecord(stage, 'transactions', { fault: 'stuckAt' });
const scenes = [byItself, killed, blocking, crashing, transactions];

beforeAll(() => stage.open(scenes));
afterAll(() => stage.close());

const naming = ({ orders, offset }: BadRecord) => ({ action: 'deadLetter', partition: `${orders}:0`, through: offset });

/** The group runs again without the bad record, and after the way back it has processed every one. */
async function expectWhole(scene: BadRecord, outcome) {
  expect(outcome).toMatchObject({ outcome: 'done', reason: 'dead-lettered', ranges: [{ topic: scene.orders }] });
  await scene.committedAll();
  const [{ from, to }] = outcome.ranges;
  expect([from < scene.offset, to > scene.offset, scene.service.desired]).toEqual([true, true, 1]);
  expect(scene.processed.length).toBeLessThan(scene.numbers.length);

  const redrive = ['redrive', '--group', scene.group, '--bootstrap', stage.kafka.bootstrap];
  if (scene === byItself) {
    const plan = await stage.stack.cli(redrive);
    expect(plan.stdout).toMatch(/put 8 records back.*Other groups that read .* again.*Nothing was changed/s);
  }
  expect(await stage.stack.cli([...redrive, '--execute'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Put \d+ records/m),
  });
  await scene.committedAll();
  expect(scene.processed).toEqual(scene.numbers);
  if (scene === byItself) expect((await stage.stack.cli([...redrive, '--execute'])).stderr).toContain('--again');
}

async function byHand(scene: BadRecord) {
  await scene.met();
  await expectWhole(scene, await scene.carryOut(naming(scene)));
}

async function findsItByItself() {
  await byItself.calm();
  const from = await byItself.endSteadyOrders();
  await byItself.writeWithJava();
  const outcome = await byItself.outcomeOf('deadLetter');
  // One record, which is not enough, and then seven more.
  expect(outcome.ranges).toMatchObject([{ from: BigInt(from), to: BigInt(from + 8) }]);
  expect(byItself.service.history.map(({ desired }) => desired)).toEqual([1, 0, 1, 0, 1]);
  const page = await waitFor(
    'the range',
    () => byItself.pages.find(({ data }) => /SET ASIDE/.test(data[0])),
    PATIENTLY,
  );
  const where = new RegExp(`by-itself.orders.dlq.*${from}-${from + 7}`, 's');
  expect(page.data[0]).toMatch(where);
  expect((await stage.stack.cli(['history', '--group', byItself.group])).stdout).toMatch(where);
  await expectWhole(byItself, outcome);
}

async function killedAfterTheCopy() {
  let kill: ReturnType<typeof stage.aws.inject>;
  stage.trap({
    api: 'Produce',
    group: killed.deadLetters,
    when: () => true,
    spring() {
      const when = ({ input }) => input.Item.sk.S.endsWith(`/${killed.group}`);
      kill = stage.aws.inject({ operation: 'PutItem', when, effect: 'kill-before' });
    },
  });
  await byHand(killed);
  expect(kill.hits).toHaveLength(1);
}

proveAtOnce([
  { title: 'by itself it reaches a bad record in mid-batch in two stops (gzip)', prove: findsItByItself },
  {
    title: 'a consumer that crashes, with the remediator killed between the copy and the commit (snappy)',
    prove: killedAfterTheCopy,
  },
  { title: 'a consumer that blocks, under the consumer protocol (zstd)', prove: () => byHand(blocking) },
  { title: 'a consumer that crashes, under the consumer protocol (lz4)', prove: () => byHand(crashing) },
  { title: 'a record of an aborted transaction is not copied', prove: () => byHand(transactions) },
]);

test("Kafka's own consumer reads each copy as its original, with Spring's headers added", async () => {
  const ends = await stage.kafka.withAdmin((admin) =>
    Promise.all(
      scenes
        .slice(0, -1)
        .flatMap(({ orders, deadLetters }) => [orders, deadLetters].map((topic) => admin.fetchTopicOffsets(topic))),
    ),
  );
  const format = ['print.timestamp=true', 'print.headers=true', 'print.key=true', 'line.separator=\n==\n'];
  const { stdout } = await stage.kafka.tool('ConsoleConsumer', [
    ...['--include', '(?!transactions).*orders.*', '--from-beginning'],
    ...['--max-messages', String(ends.reduce((sum, [{ high }]) => sum + Number(high), 0))],
    ...format.flatMap((each) => ['--formatter-property', each]),
  ]);
  const records = stdout.split('\n==\n');
  const added = /,kafka_dlt-original-topic:(\S+),kafka_dlt-original-partition:\0{4},.*-consumer-group:[\w-]+/s;
  const copies = records.filter((record) => added.test(record));
  expect(new Set(copies.map((copy) => added.exec(copy)[1])).size).toBe(4);
  expect(copies.filter((copy) => copy.endsWith('\tnull')).length).toBeGreaterThan(3);
  // Once as it was written, and once more as it was put back.
  const originals = copies.map((copy) => records.filter((record) => record === copy.replace(added, '')).length);
  expect(new Set(originals)).toEqual(new Set([2]));
});

test('no record left Kafka', async () => {
  const { stack, aws } = stage;
  const journals = await Promise.all(scenes.map((scene) => scene.journal()));
  const outside = JSON.stringify([journals, aws.calls, stack.logs('remediator'), stack.logs('sampler')], (_, value) =>
    typeof value === 'bigint' ? String(value) : value,
  );
  expect([outside.includes(killed.deadLetters), outside.includes(CONTENT)]).toEqual([true, false]);
});

test('doctor finds each dead-letter topic, and the deployed policies allowed every call', async () => {
  const { findings } = await stage.stack.invoke('remediator', { doctor: true });
  expect(findings.filter(({ subject }) => subject.endsWith('.dlq')).map(({ result }) => result)).toEqual(
    scenes.map(() => 'ok'),
  );
  await expectCallsAllowed(stage.aws);
});
