// The pager and the notifier over one table in memory, in virtual time, posting to the local PagerDuty and Slack.

import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { logger } from '../../functions/aws/logger';
import { readSecret } from '../../functions/aws/secrets';
import { waitForNotifier } from '../../functions/deploy/notifier-queues';
import { examineNotifier } from '../../functions/doctor/notifier-checks';
import { answerTrial, postTrial, readTrialReceipt, trialReason } from '../../functions/doctor/test-page';
import { drain, type NotifierDependencies } from '../../functions/notify/notifier/drain';
import { drainAll, tick } from '../../functions/notify/notifier/tick';
import { queueWatchdogAlarm } from '../../functions/notify/notifier/watchdog-pages';
import { MAX_WAITING, sendPage } from '../../functions/notify/send';
import { pageOf } from '../../functions/notify/stages/render';
import { readChannelQueues, updateChannelQueue } from '../../functions/store/channel-queue';
import { writeDeployment } from '../../functions/store/deployment';
import { writePage } from '../../functions/store/notification-log';
import { LocalPagerDuty } from '../harness/paging/pagerduty';
import { LocalSlack, type Webhook } from '../harness/paging/slack';
import { FakeSecrets } from '../kafka/fake-secrets';
import { Desk } from '../notify/desk';
import { DAY, deploymentWith, healthy, incident, MINUTE, overloaded, START } from '../reports/examples';

let now: number;
let pagerDuty: LocalPagerDuty;
let slack: LocalSlack;
let duty: ReturnType<LocalPagerDuty['addService']>;
let chat: Webhook;
let secrets: FakeSecrets;
let desk: Desk;
let logged: unknown[];

function setUp(more = {}) {
  now += DAY;
  [duty, chat] = [pagerDuty.addService(), slack.addWebhook()];
  secrets = new FakeSecrets().put('duty', duty.key).put('chat', chat.url);
  const channels = {
    duty: { pagerduty: { secret: 'duty', url: pagerDuty.url } },
    chat: { slack: { secret: 'chat' } },
  };
  const deployment = deploymentWith({ notify: ['duty', 'chat', 'default'] }, { channels, ...more });
  desk = new Desk({ ...deployment, notifierTopicArn: 'arn:notifier' });
}

/** Of one invocation. */
function deps(changes: Partial<NotifierDependencies> = {}) {
  return {
    deployment: desk.deployment,
    table: desk.table,
    publish: desk.publish,
    readSecret: (id) => readSecret(secrets as never, id),
    deadline: now + 70_000,
    now: () => now,
    sleep: async (ms) => {
      now += ms;
    },
    newId: randomUUID,
    ...changes,
  };
}

async function send(channel: string, id: string, kind: 'opened' | 'closed' = 'opened') {
  const words = { headline: id, impact: [], data: [], cause: [], actions: [], next: [] };
  const page = pageOf({ ...words, kind, urgency: 'page', incident: id }, { ...deps(), now });
  await writePage(desk.table, page, now);
  await sendPage(deps(), channel, page);
}

function tickAfter(minutes: number) {
  now += minutes * MINUTE;
  return tick(deps());
}

const headers = () => chat.messages.map((text) => text.split('\n')[0]);
const wakeUps = () => desk.received.filter(({ channel }) => channel === 'notifier').map(({ body }) => JSON.parse(body));

async function doctor() {
  await writeDeployment(desk.table, desk.deployment);
  const { findings } = await examineNotifier(desk.table, deps());
  return findings.filter(({ result }) => result !== 'ok').map((one) => `${one.result} ${one.subject}: ${one.message}`);
}

beforeEach(async () => {
  [now, logged] = [START, []];
  jest.spyOn(Date, 'now').mockImplementation(() => now);
  for (const level of ['info', 'warn', 'error'] as const) {
    jest.spyOn(logger, level).mockImplementation((...line) => void logged.push(line));
  }
  [pagerDuty, slack] = await Promise.all([new LocalPagerDuty(() => now).start(), new LocalSlack(() => now).start()]);
  setUp();
});

afterEach(async () => {
  pagerDuty.stop();
  slack.stop();
  jest.restoreAllMocks();
  expect([...pagerDuty.violations, ...slack.violations]).toEqual([]);
  const written = inspect([logged, await readChannelQueues(desk.table), desk.received, chat.messages], { depth: 9 });
  for (const secret of [duty.key, chat.url.slice(-24)]) expect(written).not.toContain(secret);
});

test('an incident wakes PagerDuty once and is resolved, and Slack and a topic hear both', async () => {
  await desk.run(overloaded({ time: now }));
  now += MINUTE;
  await desk.run(healthy({ time: now, incident: incident({ closed: { at: now, ending: 'drained' } }) }));
  expect(wakeUps()).toEqual([{ channel: 'duty' }, { channel: 'chat' }]);
  expect(await drainAll(deps(), ['duty', 'chat'])).toEqual([]);

  const payload = { summary: 'main/billing: overloaded', source: 'main', component: 'billing', severity: 'error' };
  expect(duty.alerts).toMatchObject([{ resolved: true, triggers: [{ payload }] }]);
  expect(headers()).toEqual(['PAGE: main/billing: overloaded', 'CLOSED: main/billing: incident over, drained']);
  expect(desk.subjects()).toHaveLength(2);
  expect(await doctor()).toEqual([]);
});

test("many messages go in order, within each service's rate", async () => {
  const ids = Array.from({ length: 130 }, (_, index) => `i${index}`);
  for (const id of ids) await send('duty', id);
  await drain(deps(), 'duty');
  for (const id of ids.slice(0, 20)) await send('chat', id);
  await drain(deps(), 'chat');
  expect(duty.alerts.map(({ triggers }) => triggers[0].payload.summary)).toEqual(ids.map((id) => `lagwarden: ${id}`));
  expect(headers()).toEqual(ids.slice(0, 20).map((id) => `PAGE: lagwarden: ${id}`));
});

test('a 429, a 5xx and a cut connection are tried again, and the resolve waits for its trigger', async () => {
  pagerDuty.failNext({ status: 429, headers: { 'retry-after': '20' } }, { status: 503 }, 'cut', { status: 408 });
  await send('duty', 'a');
  await send('duty', 'a', 'closed');
  await drain(deps(), 'duty');
  expect(pagerDuty.received.map(({ time }) => time - pagerDuty.received[0].time)).toEqual([
    0, 20_000, 22_000, 26_000, 34_000, 34_500,
  ]);
  expect(duty.alerts).toMatchObject([{ resolved: true }]);
  expect(await tickAfter(3)).toEqual([]);
});

test.each([
  ['seconds', () => '300', 5],
  ['a date', () => new Date(now + 5 * MINUTE).toUTCString(), 5],
  ['a year, which is cut to an hour', () => '31536000', 60],
])('a long Retry-After outlasts the run: %s', async (_, header, minutes) => {
  slack.failNext({ status: 429, headers: { 'retry-after': header() } });
  await send('chat', 'a');
  await drain(deps(), 'chat');
  await tickAfter(minutes - 1);
  expect(slack.received).toHaveLength(1);
  await tickAfter(1);
  expect(headers()).toEqual(['PAGE: lagwarden: a']);
});

test('a service that hangs holds back no other channel', async () => {
  const answered = new Promise<undefined>((resolve) => {
    pagerDuty.fault = () => void resolve(undefined);
  });
  slack.fault = () => answered;
  await send('chat', 'a');
  await send('duty', 'a');
  await tick(deps());
  expect([headers().length, duty.alerts.length]).toEqual([1, 1]);
});

test('a service that stays down fails the scheduled run and doctor, and gets everything when it is back', async () => {
  slack.fault = () => ({ status: 500, body: 'rollup_error' });
  await send('chat', 'a');
  await send('chat', 'a', 'closed');
  expect(await tickAfter(0)).toEqual([]);
  expect(await tickAfter(2)).toEqual(['Channel chat takes no messages: Slack answered 500: rollup_error']);
  expect(await doctor()).toEqual([expect.stringMatching(/^failed channel chat: .* 2 messages waiting.*rollup_error/)]);
  slack.failNext();
  await tickAfter(1);
  expect([headers(), await tickAfter(1)]).toEqual([['PAGE: lagwarden: a', 'CLOSED: lagwarden: a'], []]);
});

test.each([
  [() => ({ status: 410, body: 'channel_is_archived' }), 'Slack answered 410: channel_is_archived'],
  [() => ({ status: 200, body: '<html>\n</html>' }), 'Slack answered 200: <html> </html>'],
  [
    () => ({ status: 404, body: `No ${new URL(chat.url).pathname}` }),
    'Slack answered 404: No /services/(secret)/(secret)/(secret)',
  ],
  [
    () => ({ status: 307, body: chat.url, headers: { location: pagerDuty.url } }),
    'Slack answered 307: a redirect, which is not followed',
  ],
])('refusal %# is final, blocks nothing, and is reported', async (answer, words) => {
  slack.failNext(answer());
  await send('chat', 'a');
  await send('chat', 'b');
  await drain(deps(), 'chat');
  expect([headers(), slack.received.length, pagerDuty.received]).toEqual([['PAGE: lagwarden: b'], 2, []]);
  expect(await tickAfter(1)).toEqual([`Channel chat did not get "lagwarden: a": ${words}`]);
  expect(await tickAfter(10)).toEqual([]);
  expect(await doctor()).toEqual([expect.stringMatching(/^warning channel chat: It missed "lagwarden: a" at/)]);
});

test('a secret that is missing or wrong is named, and loses no page', async () => {
  secrets = new FakeSecrets().put('duty', chat.url);
  await send('duty', 'a');
  await send('chat', 'a');
  await tickAfter(0);
  expect(await tickAfter(2)).toEqual([
    expect.stringMatching(/^Channel chat takes no messages: The secret chat could not be read/),
    expect.stringMatching(/: The secret duty must hold an Events API v2 integration key, .* and holds none$/),
  ]);
  expect(await doctor()).toHaveLength(4);
  secrets.put('duty', `${duty.key}\n`).put('chat', { url: chat.url });
  await tickAfter(1);
  expect([duty.alerts.length, headers().length]).toEqual([1, 1]);
});

test('the schedule sends what the notifier could not be woken for', async () => {
  desk.failing.add('notifier');
  await send('chat', 'a');
  await tickAfter(1);
  expect(headers()).toEqual(['PAGE: lagwarden: a']);
});

test('a full queue leaves a message in its outbox', async () => {
  const fill = (waiting) => updateChannelQueue(desk.table, 'duty', now, (queue) => ({ ...queue, waiting }));
  await fill(Array(MAX_WAITING).fill('old'));
  expect((await desk.run(overloaded({ time: now }))).failures).toEqual([expect.stringContaining('1000 messages')]);
  await fill([]);
  await desk.run(overloaded({ time: now }));
  await tickAfter(1);
  expect(duty.alerts).toHaveLength(1);
});

test('a run that stalls past its claim sends no trigger after the close', async () => {
  await send('duty', 'a');
  await send('duty', 'a', 'closed');
  const stalling = async (id: string) => {
    await tickAfter(1);
    return deps().readSecret(id);
  };
  await drain(deps({ readSecret: stalling }), 'duty');
  expect([duty.alerts.length, duty.alerts[0].resolved, pagerDuty.received.length]).toEqual([1, true, 2]);
});

test('whatever crashes, overlaps or fails, every alert is opened and ends resolved', async () => {
  const schedule = fc.record({
    crashes: fc.array(fc.integer({ min: 1, max: 40 }), { maxLength: 5 }),
    faults: fc.array(fc.constantFrom(undefined, { status: 500 }, { status: 429 }, 'cut' as const), { maxLength: 6 }),
  });
  await fc.assert(
    fc.asyncProperty(schedule, async ({ crashes, faults }) => {
      setUp();
      pagerDuty.failNext(...faults);
      let calls = 0;
      const crashing = new Proxy(desk.table, {
        get:
          (table, method) =>
          async (...args) => {
            if (crashes.includes(++calls)) throw new Error('killed');
            return table[method](...args);
          },
      });
      const runs = [];
      for (const [id, kind] of ['a', 'b', 'c'].flatMap((id) => [[id, 'opened'] as const, [id, 'closed'] as const])) {
        await send('duty', id, kind);
        runs.push(drainAll(deps({ table: crashing }), ['duty', 'duty']));
      }
      await Promise.all(runs);
      for (let minute = 0; minute < 4; minute++) await tickAfter(1);
      expect(duty.alerts.map(({ triggers, resolved }) => `${triggers[0].payload.summary} ${resolved}`)).toEqual(
        ['a', 'b', 'c'].map((id) => `lagwarden: ${id} true`),
      );
    }),
    { seed: 13, numRuns: 25 },
  );
});

describe('a deploy that removes a channel', () => {
  const waitFor = (leaving: string[]) =>
    waitForNotifier(desk.deployment.config, leaving, now + 75_000, deps({ sleep: () => tickAfter(0.02) }) as never);

  test('waits until its close is out', async () => {
    await send('duty', 'a');
    await send('duty', 'a', 'closed');
    await waitFor(['chat']);
    expect(duty.alerts).toEqual([]);
    await waitFor(['duty']);
    expect(duty.alerts).toMatchObject([{ resolved: true }]);
  });

  test('goes on if the channel is broken, and says so', async () => {
    pagerDuty.fault = () => 'cut';
    await send('duty', 'a', 'closed');
    await waitFor(['duty']);
    expect(logged.at(-1)).toMatchObject([expect.stringContaining('by hand'), { left: [{ channel: 'duty' }] }]);
  });
});

describe("the watchdog's alarms", () => {
  async function alarm(name: string, NewStateValue: string, at = ++now) {
    const StateChangeTime = new Date(at).toISOString().replace('Z', '+0000');
    const message = { AlarmName: `lagwarden/${name}`, AlarmDescription: 'Run doctor.', NewStateValue, StateChangeTime };
    await drainAll(deps(), await queueWatchdogAlarm(deps(), message));
  }

  test('open and resolve an alert each time, though SNS repeats one late', async () => {
    setUp({ watchdog: { notify: ['duty'] } });
    const first = now;
    await alarm('watchdog:RemediatorSilent', 'ALARM', first);
    await alarm('watchdog:RemediatorSilent', 'OK');
    await alarm('watchdog:RemediatorSilent', 'ALARM', first);
    await alarm('main/billing/Severity', 'ALARM');
    expect(duty.alerts.map(({ resolved }) => resolved)).toEqual([true]);
    await alarm('watchdog:RemediatorSilent', 'ALARM');
    expect(duty.alerts.map(({ resolved }) => resolved)).toEqual([true, false]);
    expect(duty.alerts[1].triggers[0].payload).toMatchObject({
      summary: 'lagwarden: watchdog alarm RemediatorSilent is on',
      custom_details: { Impact: 'Run doctor.' },
    });
    expect(headers()).toEqual([]);
  });

  test("reach the default channel unasked, but for a blind cluster, of which it has the cluster's own page", async () => {
    setUp({ channels: { default: { slack: { secret: 'chat' } }, duty: {}, chat: {} } });
    await alarm('watchdog:Blind/main', 'ALARM');
    await alarm('watchdog:HeldTooLong', 'ALARM');
    expect(headers()).toEqual(['PAGE: lagwarden: watchdog alarm HeldTooLong is on']);
  });

  test("do not keep the notifier's own alarm on by being refused", async () => {
    setUp({ watchdog: { notify: ['chat'] } });
    chat.archived = true;
    await alarm('watchdog:NotifierFailing', 'ALARM');
    expect([slack.received.length, await tickAfter(1)]).toEqual([1, []]);
  });
});

describe('a test page for one channel', () => {
  async function trial(channel: string) {
    const NewStateReason = trialReason(randomUUID(), channel);
    const Message = JSON.stringify({ AlarmName: 'lagwarden/doctor', NewStateValue: 'ALARM', NewStateReason });
    await answerTrial({ Message }, desk.deployment, desk.table, desk.publish);
    // SNS may deliver twice.
    for (const { channel, trial } of [...wakeUps(), ...wakeUps()]) await postTrial(deps(), channel, trial);
    return readTrialReceipt(desk.table, NewStateReason);
  }

  test.each([
    ['default', { channel: 'default' }, [1, 0, 0]],
    ['duty', { channel: 'duty', service: 'PagerDuty' }, [0, 1, 0]],
    ['chat', { channel: 'chat', service: 'Slack' }, [0, 0, 1]],
  ])('goes once to %s alone, past a 500', async (channel, result, counts) => {
    slack.failNext({ status: 500 });
    expect(await trial(channel)).toEqual([result]);
    expect([desk.subjects().length, pagerDuty.received.length, headers().length]).toEqual(counts);
  });

  test("gives the service's refusal in its words, and sets no alarm", async () => {
    secrets.put('duty', '0'.repeat(32));
    expect(await trial('duty')).toMatchObject([{ error: 'PagerDuty answered 400: Invalid routing key' }]);
    expect(await tickAfter(1)).toEqual([]);
  });

  test('gives up on a service that cannot be reached, and is not sent later', async () => {
    slack.fault = () => 'cut';
    expect(await trial('chat')).toMatchObject([{ error: expect.stringMatching(/^Slack did not answer \(\w+\)$/) }]);
    slack.failNext();
    await tickAfter(1);
    expect(headers()).toEqual([]);
  });
});
