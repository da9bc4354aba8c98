import { execFileSync } from 'node:child_process';
import Ajv from 'ajv';
import fc from 'fast-check';
import schema from '../../docs/page.schema.json';
import { DIAGNOSES } from '../../functions/model/config';
import { format } from '../../functions/notify/formats';
import {
  AWKWARD_NAMES,
  action,
  decision,
  deploymentWith,
  incident,
  MINUTE,
  overloaded,
  SKIP,
  START,
  shard,
} from '../reports/examples';
import { Desk } from './desk';

const FORMATS = ['text', 'json', 'chat', 'pagerduty'] as const;

/** Consumers must allow new fields, but every field that we send must be documented. */
const closedSchema = JSON.parse(JSON.stringify(schema), (_, part) =>
  part?.properties ? { ...part, additionalProperties: false } : part,
);
const ajv = new Ajv({ allowUnionTypes: true });
const conforms = ajv.compile(closedSchema);

/** Every kind of message about a group in which each name, and each sentence that quotes one, is `name`. */
async function pagesAbout(name: string, { partitions = 3, diagnosis = 'stuck-partition', mode = 'auto' } = {}) {
  const desk = new Desk(deploymentWith({ match: '?*', mode }));
  const ranges = Array.from({ length: partitions }, (_, partition) => ({
    topic: name,
    partition,
    from: 0n,
    to: 2n ** 62n,
  }));
  const plan = { ...SKIP, topics: ranges.map(() => name) };
  const status = overloaded({
    group: name,
    diagnosis,
    summary: `${name} is stuck.`,
    incident: incident({ lost: ranges }),
    partitions: ranges.map(({ partition }) => ({
      ...overloaded().partitions[0],
      topic: name,
      partition,
      member: { id: name, host: name },
    })),
  });
  const finished = (outcome) => ({ at: START, outcome, reason: 'why', sentence: name });
  const actions = ['done', 'done', 'done', 'rolled-back', 'refused', 'failed'].map((outcome, index) =>
    action({
      id: `a${index}`,
      group: name,
      plan,
      ranges,
      manual: true,
      requestedBy: name,
      finished: finished(outcome),
    }),
  );
  const passedOver = ['scale', 'restart', 'boost', 'catchUp', 'degrade'].map((each) => ({
    action: each,
    reason: 'why',
    sentence: name,
  }));
  const borrowers = [{ cluster: 'main', group: name }];
  const loans = [{ kind: 'boost', since: START, parameter: name, original: name, ours: name, borrowers }];
  const gaps = ranges
    .slice(0, 20)
    .map(({ partition }) => ({ what: 'group', error: `${partition}${name}`, count: 9, examples: [name] }));
  const proposal = decision({ verdict: 'propose', plan, sentence: name, passedOver });
  const closed = {
    ...status,
    time: START + MINUTE,
    incident: { ...status.incident, closed: { at: START + MINUTE, ending: 'lost' } },
  };

  const runs = [
    await desk.run([], { clusters: [shard([status], { alarm: true, gaps })], decision: proposal, actions, loans }),
    await desk.run(closed, { actions, loans }),
  ];
  expect(runs.flatMap(({ failures }) => failures)).toEqual([]);
  return runs.flatMap(({ sent }) => sent);
}

const names = fc.oneof(
  fc.constantFrom(...AWKWARD_NAMES),
  fc.string({ unit: 'binary', minLength: 1 }),
  fc
    .tuple(
      fc.constantFrom('\u0001', '🧾', '計', '"', '< ', '`', "'", '\u202e', 'a'),
      fc.constantFrom(60, 127, 255, 256, 1001, 32_767),
    )
    .map(([letter, times]) => letter.repeat(times)),
);

test("any name and any number of partitions stay within SNS's and Amazon Q's limits, and the schema", async () => {
  const shape = fc.record({
    partitions: fc.constantFrom(0, 1, 200, 5000),
    diagnosis: fc.constantFrom(...DIAGNOSES.filter((each) => each !== 'unknown')),
    mode: fc.constantFrom('auto', 'manual', 'observe'),
  });
  await fc.assert(
    fc.asyncProperty(names, shape, async (name, { partitions, ...rest }) => {
      // Kafka allows a long name for a group, but not for each of thousands of topics.
      const pages = await pagesAbout(name, {
        partitions: name.length > 300 ? Math.min(partitions, 4) : partitions,
        ...rest,
      });
      expect(pages.filter(({ kind }) => kind !== 'updated')).toHaveLength(4);
      for (const page of pages) {
        const [text, json, chat, pagerDuty] = FORMATS.map((each) => format(page, each));
        for (const { subject, body } of [text, json, chat, pagerDuty]) {
          expect(subject).toMatch(/^[!-~][ -~]{0,98}$/);
          expect(Buffer.byteLength(subject + body)).toBeLessThan(256 * 1024);
          expect(/\p{Cs}/u.test(body)).toBe(false);
        }
        expect(conforms(JSON.parse(json.body)) || ajv.errorsText(conforms.errors)).toBe(true);

        const { version, source, content } = JSON.parse(chat.body);
        expect([version, source, content.textType]).toEqual(['1.0', 'custom', 'client-markdown']);
        expect(content.title.length).toBeLessThanOrEqual(250);
        expect(content.description.length).toBeLessThanOrEqual(8000);
        expect(content.description).toContain(page.links.dashboard);

        const { AlarmName, NewStateValue } = JSON.parse(pagerDuty.body);
        expect(AlarmName.length).toBeLessThanOrEqual(255);
        expect(pagerDuty.subject.startsWith(`${NewStateValue}: `)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

describe.each(AWKWARD_NAMES)('the name %j', (name) => {
  const opening = async () =>
    (await pagesAbout(name)).find(({ kind, group }) => kind === 'opened' && group !== undefined);
  /** The arguments that a shell makes of a printed command. */
  const pasted = (line: string) =>
    execFileSync('bash', ['-c', `lagwarden() { printf '%s\\0' lagwarden "$@"; }; ${line}`], { encoding: 'utf8' })
      .split('\0')
      .slice(0, -1);

  test('is exact in JSON, and adds no line or control character to text', async () => {
    const page = await opening();
    const ordinary = (await pagesAbout('billing')).find(({ kind, group }) => kind === 'opened' && group !== undefined);
    const lines = format(page, 'text').body.split('\n');
    expect(JSON.parse(format(page, 'json').body).group).toBe(name);
    expect(lines).toHaveLength(format(ordinary, 'text').body.split('\n').length);
    expect(lines.join('')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  });

  test('is no markup, link or mention in chat', async () => {
    const page = await opening();
    const { title, description } = JSON.parse(format(page, 'chat').body).content;
    const theirs = `${title}\n${description.split('*Links*')[0]}`.replace(/^\*[A-Z][a-z ]+\*$/gm, '');
    expect(theirs).not.toMatch(/[<>&@]/);
    expect(theirs.replace(/`[^`\n]+`/g, '')).not.toMatch(/[`*_~[\]#|\\]|:\w+:|\/\/|[a-z]\.[a-z]/);
  });

  test('survives the pasting of a command, from text and from chat', async () => {
    const page = await opening();
    const [fromText] = /^ +lagwarden pause .*$/m.exec(format(page, 'text').body);
    const [, fromChat] = /^`(lagwarden pause .*)`$/m.exec(JSON.parse(format(page, 'chat').body).content.description);
    expect(page.pause.some((word) => word === name || word === `--group=${name}`)).toBe(true);
    expect([pasted(fromText), pasted(fromChat)]).toEqual([page.pause, page.pause]);
  });
});

test('a group whose name is too long to type gets no command that would reach other groups', async () => {
  const pages = (await pagesAbout('a'.repeat(5000))).filter(({ group }) => group);
  const commands = pages.flatMap(({ pause, next }) => [pause, ...next.map(({ command }) => command)]);
  expect(commands.filter(Boolean).map(([, name]) => name)).toEqual(['report']);
});

test('chat threads the messages of one incident', async () => {
  const pages = (await pagesAbout('billing')).filter(({ group }) => group);
  expect(pages.map((page) => JSON.parse(format(page, 'chat').body).metadata.threadId)).toEqual([
    '7f3a9c1e',
    '7f3a9c1e',
  ]);
});
