import { answerTo } from '../../cli/common/traces/answer';
import { Refusal } from '../../functions/model/refusal';
import { DAY } from '../../functions/model/time';
import { DryRun } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';
import { configWith, line, orders } from '../diagnosis/script';
import { CLUSTER_ARN, fromFile } from '../infra/synthesis';
import { Estate } from '../simulator/estate';
import { BLOCKED } from '../simulator/kafka';
import { MAX_RECORDS } from '../simulator/setup';

const target = { ecs: { cluster: 'apps', service: 'billing' } };
const deadLetter = { topics: { orders: 'orders.dlq' } };

describe('the policy', () => {
  /** From minute 20 the partitions of `stuck` stand still. Two members hold two each. */
  function replay(stuck: number[], actions: object, { crashing = false, notices = true } = {}) {
    const run = new DryRun(configWith({ mode: 'auto', target, actions }, { channels: { default: { notices } } }));
    return Array.from({ length: 70 }, (_, minute) => {
      const read = (partition: number) => (stuck.includes(partition) ? Math.min(minute, 20) : minute);
      const owner = (partition: number) =>
        crashing && minute > 20 && partition % 2 ? { owner: `member-${minute}` } : {};
      const services = { billing: { desired: 2, running: crashing && minute > 20 && minute % 2 ? 1 : 2 } };
      const parsed = parseTraceLine(
        JSON.stringify(line(minute, { orders: orders(minute, read, owner) }, { services })),
      );
      const { groups, messages } = answerTo(run.step(parsed.snapshot, parsed.services));
      return { ...groups.billing, messages };
    });
  }
  const actionsOf = (answers) => answers.flatMap(({ action }) => action ?? []);
  const stepsOf = (answers) => JSON.stringify(answers.flatMap(({ messages }) => messages.map(({ next }) => next)));
  const MOVE = { type: 'deadLetter', topic: 'orders', partition: 1 };

  test('moves a record only after a restart has not helped, and once', () => {
    const answers = replay([1], { restart: {}, deadLetter });
    expect(actionsOf(answers)).toEqual([{ type: 'restart' }, MOVE]);
    expect(answers.at(-1).decision.verdict).toBe('refuse');
  });

  test.each([
    [true, 'notice'],
    [false, 'page'],
  ])('with notices %s, tells of a move in a %s', (notices, urgency) => {
    const messages = replay([1], { restart: {}, deadLetter }, { notices }).flatMap((answer) => answer.messages);
    expect(messages.filter(({ title }) => title.includes('orders.dlq'))).toMatchObject([{ urgency }]);
  });

  test('counts a crash as the restart', () => {
    const answers = replay([1], { restart: {}, deadLetter }, { crashing: true });
    expect([answers.at(-1).diagnosis, actionsOf(answers)]).toEqual(['crash-loop', [MOVE]]);
  });

  test("asks for the offset when a member's partitions stand still", () => {
    const answers = replay([1, 3], { deadLetter });
    expect(actionsOf(answers)).toEqual([]);
    expect(stepsOf(answers)).toMatch(/partition and offset.*"--through","OFFSET"/);
  });

  test.each([
    ['the whole group stands still', [0, 1, 2, 3], deadLetter],
    ['partitions of two members do', [0, 1], deadLetter],
    ['the topic is not listed', [1], { topics: { refunds: 'refunds.dlq' } }],
  ])('moves nothing when %s', (_, stuck, settings) => {
    expect(actionsOf(replay(stuck, { deadLetter: settings }))).toEqual([]);
  });

  test('where the rule lacks it, says how to find the offset and how to enable it', () => {
    expect(stepsOf(replay([1], {}))).toMatch(/consumer's log.*deadLetter: \{ topics: \{ orders: orders.dlq \} \}/);
  });
});

describe('the steps', () => {
  async function blocked(ahead: number) {
    const estate = await Estate.with({ actions: ['deadLetter'] });
    const through = estate.block(ahead);
    const request = { group: 'billing', action: 'deadLetter', partition: 'orders:0', through, execute: true };
    return { estate, request, commit: through - ahead };
  }

  test.each([
    [0, 1, 'dead-lettered'],
    [2, 3, 'dead-lettered'],
    [20, MAX_RECORDS, 'dead-lettered'],
    [100, MAX_RECORDS, 'still-stuck'],
  ])('by itself, for a bad record %i past the commit, it moves %i', async (ahead, moved, reason) => {
    const { estate, commit } = await blocked(ahead);
    await estate.tickFor(45);
    expect(estate.actions.map(({ finished }) => finished.reason)).toEqual([reason]);
    expect(estate.kafka.deadLetters.copies).toEqual(Array.from({ length: moved }, (_, index) => commit + index));
    expect(estate.workloads.billing.desired).toBe(4);
  });

  test('by hand it moves the records through the one that was named, in one stop', async () => {
    const { estate, request, commit } = await blocked(11);
    const ranges = [{ topic: 'orders', partition: 0, from: String(commit), to: String(commit + 12) }];
    expect(await estate.invoke(request)).toMatchObject({ status: 'done', ranges });
    expect(estate.workloads.billing.changes).toBe(2);
  });

  const corrupt = () => {
    throw new Refusal('records-unreadable', 'The batch is corrupt.');
  };

  test.each([
    ['a topic that the rule does not list', { partition: 'payments:0' }, {}, 'no-dead-letter-topic'],
    ['an offset before the commit', { through: 5 }, {}, 'nothing-to-move'],
    ['an offset past the end', { through: '9007199254740993' }, {}, 'nothing-to-move'],
    ['more than maxRecords', { through: 90_000 }, {}, 'max-records'],
    ['a missing dead-letter topic', {}, { destination: () => undefined }, 'dead-letter-unfit'],
    ['a compacted one', {}, { settings: { compacted: true } }, 'dead-letter-unfit'],
    ['one that is too small', {}, { settings: { maxBytes: 100 } }, 'dead-letter-unfit'],
    ['one that keeps records for two days', {}, { settings: { retentionMs: 2 * DAY } }, 'dead-letter-unfit'],
    ['a corrupt batch', {}, { read: corrupt }, 'records-unreadable'],
  ])('%s is refused before anything is stopped', async (_, change, topic, reason) => {
    const { estate, request, commit } = await blocked(3);
    Object.assign(estate.kafka.deadLetters, topic);
    expect(await estate.invoke({ ...request, ...change })).toMatchObject({ status: 'refused', reason });
    expect([estate.workloads.billing.changes, estate.billing.commits.get(BLOCKED)]).toEqual([0, commit]);
  });
});

test('only the remediator may read the named topic and write to its dead-letter topic, and not in observe mode', () => {
  const clusters = { main: { bootstrap: 'b-1.example.com:9098', auth: { iam: { clusterArn: CLUSTER_ARN } } } };
  const topics = (mode: string) => {
    const stack = fromFile({ clusters, groups: [{ match: 'billing', mode, target, actions: { deadLetter } }] });
    return ['Sampler', 'Remediator'].flatMap((role) =>
      ['ReadData', 'WriteData'].map((action) =>
        stack.allowed(role, `kafka-cluster:${action}`).map((arn) => arn.split('/').at(-1)),
      ),
    );
  };
  expect([topics('auto'), topics('observe').flat()]).toEqual([[[], [], ['orders'], ['orders.dlq']], []]);
});
