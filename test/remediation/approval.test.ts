// The command in a page, read by the real command line and sent to the remediator, does what the page said and no more.

import * as stacks from '../../cli/common/stack/options';
import { buildProgram } from '../../cli/program';
import { MINUTE } from '../simulator/clock';
import { Estate } from '../simulator/estate';
import { pagesOf } from '../simulator/pages';

jest.mock('../../cli/common/stack/options', () => ({
  ...jest.requireActual('../../cli/common/stack/options'),
  openStack: jest.fn(),
}));
afterEach(() => {
  jest.restoreAllMocks();
  process.exitCode = 0;
});

/** Both topics are drop-tolerant. `clicks` is 33 minutes behind and `orders` 5, and a skip waits for 15. */
async function proposed() {
  const estate = await Estate.with({ mode: 'manual', actions: ['skip'], dropTolerant: ['clicks', 'orders'] });
  for (const place of ['orders/0', 'orders/1']) estate.billing.commits.set(place, estate.kafka.end - 3000);
  await estate.invoke();
  const [page] = await pagesOf(estate);
  return { estate, step: page.next.find(({ text }) => text.startsWith('Approve')) };
}

async function paste(estate: Estate, [, ...words]: readonly string[]) {
  let reply: unknown;
  const invoke = async (_, payload) => {
    reply = await estate.invoke(JSON.parse(JSON.stringify(payload)));
    return reply;
  };
  const stack = { deployment: async () => ({ config: estate.config }), operator: async () => 'on-call', invoke };
  jest.mocked(stacks.openStack).mockResolvedValue(stack as never);
  for (const stream of [process.stdout, process.stderr]) jest.spyOn(stream, 'write').mockReturnValue(true);
  await buildProgram().parseAsync(words, { from: 'user' });
  return reply;
}

test('the page says how many records of which topics go, and that the service is stopped', async () => {
  expect((await proposed()).step.text).toBe(
    'Approve the plan to skip the backlog of clicks. It stops ecs/apps/billing for up to 15 min, and drops up to ' +
      '20,000 records of clicks: those written before 03:00:00 UTC:',
  );
});

test('its command drops no other topic, and nothing that was written since', async () => {
  const { estate, step } = await proposed();
  await estate.tickFor(10);
  const reply = await paste(estate, step.command);
  expect(reply).toMatchObject({ status: 'done', ranges: [{ topic: 'clicks', partition: 0, to: '100000' }] });
});

test.each([
  ['its incident is over', (estate) => Object.assign(estate, { troubled: [] }), 'plan-outdated'],
  [
    'another incident has opened',
    (estate) => Object.assign(estate, { reported: { incident: { id: 'next', usual: {}, lost: [] } } }),
    'plan-outdated',
  ],
  [
    'the rule has come to allow a gentler action',
    (estate) => estate.deploy({ actions: ['scale', 'skip'] }),
    'plan-outdated',
  ],
  ['someone has begun a backfill', (estate) => Object.assign(estate, { reported: { backfill: true } }), 'backfill'],
  ['the rule no longer names the topic', (estate) => estate.deploy({ dropTolerant: ['orders'] }), 'not-drop-tolerant'],
])('its command is refused once %s', async (_, arrange, reason) => {
  const { estate, step } = await proposed();
  await arrange(estate);
  expect(await paste(estate, step.command)).toMatchObject({ status: 'refused', reason });
  expect(estate.actions).toEqual([]);
});

test('a plan that comes to take in another topic is paged for approval again', async () => {
  const { estate } = await proposed();
  await estate.clock.pass(25 * MINUTE);
  await estate.tickFor(3);
  const commands = (await pagesOf(estate)).flatMap(({ text }) => text.match(/--topics \S+/) ?? []);
  expect(commands).toEqual(['--topics clicks', '--topics clicks,orders']);
});

test('an approval cannot name a topic that the rule does not', async () => {
  const { estate } = await proposed();
  const approval = { topics: ['clicks', 'payments'] };
  expect(await estate.invoke({ group: 'billing', action: 'skip', approval, execute: true })).toMatchObject({
    status: 'refused',
    reason: 'not-drop-tolerant',
  });
});

test('the approval of a restart restarts once, however often it is pasted', async () => {
  const estate = await Estate.with({ mode: 'manual', actions: ['restart'] });
  estate.billing.hung = true;
  await estate.invoke();
  const { command } = (await pagesOf(estate))[0].next.find(({ text }) => text.startsWith('Approve'));
  expect(await paste(estate, command)).toMatchObject({ status: 'done' });
  expect(await paste(estate, command)).toMatchObject({ status: 'refused', reason: 'already-restarted' });
});
