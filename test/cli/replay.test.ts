import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import Ajv from 'ajv';
import pageSchema from '../../docs/page.schema.json';
import { formatTraceLine, parseTraceLine } from '../../functions/store/trace';
import { line, orders } from '../diagnosis/script';
import { scratchFolder } from '../harness/cleanup';
import { LAGWARDEN, lagwarden } from './lagwarden';

const folder = scratchFolder('replay');
let files = 0;

function file(content: string | Buffer): string {
  const path = join(folder, String(files++));
  writeFileSync(path, content);
  return path;
}

function config(mode: string): string {
  const rule = { match: '*', mode, target: { ecs: { cluster: 'apps', service: 'billing' } }, actions: { restart: {} } };
  return file(JSON.stringify({ clusters: { main: { bootstrap: 'localhost:9092' } }, groups: [rule] }));
}

const stall = Array.from({ length: 14 }, (_, minute) =>
  JSON.stringify(line(minute, { orders: orders(minute, () => Math.min(minute, 4)) })),
);
const replay = (trace: string | Buffer, mode = 'auto', ...flags: string[]) =>
  lagwarden(['replay', file(trace), '--config', config(mode), ...flags]);
const answersIn = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text));

test('--json answers each line before the next is written', async () => {
  const child = spawn(process.execPath, [LAGWARDEN, 'replay', '-', '--config', config('auto'), '--json']);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const answers = [];
  for (const text of stall) {
    child.stdin.write(`${text}\n`);
    answers.push(JSON.parse((await lines.next()).value));
  }
  child.stdin.end();
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(answers[10]).toMatchObject({
    time: '2026-03-02T09:10:00.000Z',
    clusterAlarm: false,
    groups: {
      billing: { diagnosis: 'stalled', alarm: true, lag: 144_400, timeLagSeconds: 361, action: { type: 'restart' } },
    },
  });
  expect(answers.filter((answer) => answer.groups.billing.action)).toHaveLength(1);
});

test('in observe mode there is no action, only what would have been done', async () => {
  const groups = answersIn((await replay(stall.join('\n'), 'observe', '--json')).stdout).map(
    (answer) => answer.groups.billing,
  );
  expect(groups.filter((group) => group.action)).toEqual([]);
  expect(groups[10].wouldDo).toEqual({ type: 'restart' });
});

describe('the messages that would be sent', () => {
  const channels = { team: { format: 'chat' }, duty: { format: 'pagerduty' } };
  const target = { ecs: { cluster: 'apps', service: 'billing' } };
  const rule = { match: '*', mode: 'auto', target, actions: { restart: {} }, notify: ['team', 'duty'] };
  const clusters = { main: { bootstrap: 'localhost:9092' } };
  const routed = file(JSON.stringify({ clusters, channels, groups: [rule] }));
  const play = async (script) => {
    const trace = Array.from({ length: 30 }, (_, minute) => JSON.stringify(script(minute))).join('\n');
    const answers = answersIn((await lagwarden(['replay', file(trace), '--config', routed, '--json'])).stdout);
    return { answers, messages: answers.flatMap(({ messages }) => messages) };
  };

  test('are given once, for each channel, in the published shape, and only a page wakes anyone', async () => {
    const read = (minute) => () => (minute > 11 ? minute : Math.min(minute, 4));
    const { answers, messages } = await play((minute) => line(minute, { orders: orders(minute, read(minute)) }));
    expect(messages.map(({ kind, urgency, channel }) => `${kind} ${urgency} ${channel}`)).toEqual([
      'opened page team',
      'opened page duty',
      'closed notice team',
      'closed notice duty',
    ]);
    expect(answers.map(({ groups }) => groups.billing.page)).toEqual(answers.map((_, minute) => minute === 10));
    expect(messages[0]).toMatchObject({ time: answers[10].time, thread: answers[10].groups.billing.incident.id });
    const validate = new Ajv({ allowUnionTypes: true }).compile(pageSchema);
    expect(messages.filter(({ channel, ...page }) => !validate(page))).toEqual([]);
  });

  test("about a cluster that cannot be read are no group's page", async () => {
    const brokerErrors = [{ broker: 'localhost:9092', error: 'ECONNREFUSED' }];
    const whole = (minute) => line(minute, { orders: orders(minute) });
    const { answers, messages } = await play((minute) =>
      minute < 15 ? whole(minute) : { ...whole(minute), topics: {}, groups: {}, brokerErrors },
    );
    expect(messages.map(({ group, urgency, channel }) => [group, urgency, channel])).toEqual([
      [undefined, 'page', 'default'],
    ]);
    expect(answers.filter(({ groups }) => groups.billing.page)).toEqual([]);
  });
});

test('without --json it tells what changed', async () => {
  const { stdout, code } = await replay(stall.join('\n'));
  expect(code).toBe(0);
  expect(stdout).toMatch(/^09:10:00 {2}ALARM +billing: stalled\. No partition has been committed since 09:04 UTC/m);
  expect(stdout).toMatch(/^09:10:00 {2}ACTION +billing: Restart the consumers/m);
  expect(stdout).toContain('14 samples over 13 min: 1 incident, 1 action. It would have sent 1 page.');
  expect(stdout).toMatch(/^09:10:00 {2}PAGE +to default: main\/billing: stalled$/m);
});

test.each([
  ['a byte order mark, CRLF and blank lines', () => `\ufeff${stall.join('\r\n\r\n')}\r\n`],
  ['UTF-16', () => Buffer.from(`\ufeff${stall.join('\r\n')}`, 'utf16le')],
])('a trace saved with %s reads like a clean one', async (_, saved) => {
  const [clean, other] = await Promise.all([
    replay(stall.join('\n'), 'auto', '--json'),
    replay(saved(), 'auto', '--json'),
  ]);
  expect(answersIn(other.stdout)).toHaveLength(stall.length);
  expect(other.stdout).toBe(clean.stdout);
});

test.each([
  ['is cut short', stall[2].slice(0, 50), 'line 3: it is not JSON'],
  [
    'has a rounded offset',
    stall[2].replace('"end":1012000', '"end":9007199254740993'),
    'line 3: topics.orders[0].end is 9007199254740992, and should be an offset',
  ],
  [
    'has a time with no zone',
    stall[2].replace('Z"', '"'),
    'line 3: time is "2026-03-02T09:02:00.000", and should be a time with its zone',
  ],
  ['goes back in time', stall[0], 'line 3: its time is earlier than the line before'],
  [
    'is of another cluster',
    stall[2].replace('"main"', '"other"'),
    'line 3: its cluster is "other", and the configuration has main',
  ],
  [
    'names an absurd partition',
    stall[2].replace('"partition":0', '"partition":2000000000'),
    'a partition number up to 99999',
  ],
])('a line that %s is reported with its number, after the answers before it', async (_, broken, message) => {
  const { code, stdout } = await replay([stall[0], stall[1], broken, stall[3]].join('\n'), 'auto', '--json');
  expect(code).toBe(2);
  expect(answersIn(stdout)).toMatchObject([
    { clusterAlarm: false },
    { clusterAlarm: false },
    { error: { message: expect.stringContaining(message) } },
  ]);
});

test('a trace too sparse for the window gets a warning', async () => {
  const [sparse, dense] = await Promise.all([
    replay(stall.filter((_, minute) => minute % 5 === 0).join('\n')),
    replay(stall.join('\n')),
  ]);
  expect(sparse.stderr).toContain('The samples are 5 min apart, too far to judge * over 10 min');
  expect(dense.stderr).toBe('');
});

test('names stay names', async () => {
  const trace = stall
    .map((text) => text.replace('"billing"', '"__proto__"').replaceAll('orders', '\\u001b[2Jorders'))
    .join('\n');
  const [json, text] = await Promise.all([
    replay(trace, 'auto', '--json'),
    replay(trace.replace(/"1":1023900/g, '"1":1')),
  ]);
  expect(Object.keys(answersIn(json.stdout)[10].groups)).toEqual(['__proto__']);
  expect(text.stdout).toContain('__proto__');
  expect(text.stdout).not.toContain('\u001b');
});

test('a recorded line reads back as it was', () => {
  const partitions = [
    { start: '9007199254740993', end: '9223372036854775807', committed: '9007199254740995' },
    { error: 'LEADER_NOT_AVAILABLE' },
  ];
  const extras = {
    group: { type: 'consumer', epoch: 7 },
    services: { billing: { desired: 2, running: 1, deploying: true } },
    topicDetails: { orders: { id: 'abc', retentionMs: 5, compacted: true } },
    brokerErrors: [{ broker: 'b:1', error: 'ETIMEDOUT' }],
    probes: [{ topic: 'orders', partition: 0, at: 0, found: { offset: '9007199254740993', timestamp: 5 } }],
  };
  const read = parseTraceLine(JSON.stringify(line(0, { orders: partitions }, extras)));
  expect(read.snapshot.topics.get('orders').partitions[0]).toMatchObject({ end: 2n ** 63n - 1n });
  expect(parseTraceLine(formatTraceLine(read.snapshot, read.services))).toEqual(read);
});

test.each(['billing', 'bill*'])('a group that %s ignores is absent, and so are its errors', async (match) => {
  const groups = [{ match, ignore: true }, { match: '*' }];
  const ignoring = file(JSON.stringify({ clusters: { main: { bootstrap: 'localhost:9092' } }, groups }));
  const unreadable = { ...line(14, { orders: orders(14) }), groups: { billing: { error: 'NOT_COORDINATOR' } } };
  const trace = [...stall, JSON.stringify(unreadable)].join('\n');
  expect(answersIn((await replay(trace, 'auto', '--json')).stdout).at(-1).gaps).toHaveLength(1);

  const answers = answersIn((await lagwarden(['replay', file(trace), '--config', ignoring, '--json'])).stdout);
  expect(answers.map(({ groups, gaps, messages }) => [groups, gaps, messages])).toEqual(Array(15).fill([{}, [], []]));
});
