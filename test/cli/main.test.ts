import { withProgress } from '../../cli/common/terminal/progress';
import { tableLines } from '../../cli/common/terminal/table';
import { buildProgram } from '../../cli/program';
import { version } from '../../package.json';
import { Child } from '../harness/child';
import { LAGWARDEN, lagwarden, lagwardenJson } from './lagwarden';

const { NO_COLOR, FORCE_COLOR, ...plainEnv } = process.env;

test('--version', async () => {
  expect(await lagwarden(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test.each(buildProgram().commands.map((command) => [command.name(), command]))(
  '%s takes --json, and its help has examples that use only its own options',
  (name, command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const flags = command.options.flatMap(({ long, short }) => [long, short]);
    const examples = help.split('Examples:')[1]?.match(new RegExp(`lagwarden ${name}\\b[^|\n]*`, 'g')) ?? [];
    expect(flags).toContain('--json');
    expect(examples.length).toBeGreaterThan(0);
    expect(flags).toEqual(expect.arrayContaining(examples.join(' ').match(/--[a-z-]+/g) ?? []));
  },
);

test.each([
  [[], 'Name a command.'],
  [['stauts'], 'Did you mean status?'],
  [['pause', '--reason', 'x', '--grop', 'billing'], 'Did you mean --group?'],
  [['check', 'prod.yaml'], 'Its --help names the option'],
  [['pause'], "required option '--reason <text>' not specified"],
  [['pause', '--reason', 'x', '--for', '90d'], 'a pause lasts at most 30d'],
  [['remediate', '--group', 'a', '--action', 'restart', '--tasks', '3'], '--tasks goes only with --action scale.'],
  [['check', '--config', 'absent\x1b[2J.yaml'], 'Cannot read absent\\u001b[2J.yaml'],
])('bad usage exits with 2 and a sentence: %j', async (args, message) => {
  expect(await lagwarden(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('with --json an error is JSON too, also one in the options', async () => {
  const { code, json } = await lagwardenJson(['pause', '--for', 'ever']);
  expect([code, json]).toEqual([
    2,
    { error: { kind: 'usage', message: expect.stringContaining('is not a duration') } },
  ]);
});

test('a missing region and missing credentials each name their fix', async () => {
  const { AWS_REGION, AWS_DEFAULT_REGION, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, ...env } = process.env;
  expect(await lagwarden(['history'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give --region'),
  });
  const result = await lagwarden(['history', '--region', 'us-east-1', '--profile', 'absent'], { env });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('No usable AWS credentials') });
});

test('a reader that closes the pipe is no failure', async () => {
  const child = new Child(process.execPath, [LAGWARDEN, 'advise', '--workload', 'heavy']);
  child.process.stdout.destroy();
  expect([await child.exited, child.lines]).toEqual([{ code: 0, signal: null }, []]);
});

test('colour goes only where it is wanted', async () => {
  const coloured = async (env) =>
    (await lagwarden(['check'], { env: { ...plainEnv, ...env } })).stdout.includes('\x1b[');
  expect(await Promise.all([coloured({}), coloured({ FORCE_COLOR: '1' })])).toEqual([false, true]);
});

test('a table lines up wide characters, and shows control characters as text', () => {
  const columns = [
    { title: 'GROUP', text: ([group]) => group },
    { title: 'LAG', text: ([, lag]) => lag, align: 'right' },
  ];
  const lines = tableLines(columns, [
    ['請求', '5'],
    ['a\nb', '12345'],
  ]);
  expect(lines.slice(1)).toEqual(['請求       5', 'a\\nb   12345']);
});

test('progress is shown on stderr once work has taken a second, and not after it has ended', async () => {
  jest.useFakeTimers();
  const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    await withProgress('Quick', async () => jest.advanceTimersByTime(900));
    await withProgress('Slow', async () => jest.advanceTimersByTime(1000));
    jest.advanceTimersByTime(60_000);
    expect(write.mock.calls.join().match(/\w+ \(\d+ s\)/g)).toEqual(['Slow (1 s)']);
  } finally {
    write.mockRestore();
    jest.useRealTimers();
  }
});
