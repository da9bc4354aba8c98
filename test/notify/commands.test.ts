import { buildProgram } from '../../cli/program';
import { Commands } from '../../functions/notify/wording/commands';
import { AWKWARD_NAMES, SCALE, SKIP } from '../reports/examples';

/** What the real command line makes of a command, short of running it. */
function understood([program, ...words]: readonly string[]) {
  const lagwarden = buildProgram();
  let parsed: object;
  for (const command of lagwarden.commands) {
    command.action(() => {
      parsed = { program, command: command.name(), ...command.opts() };
    });
  }
  lagwarden.parse(words, { from: 'user' });
  return parsed;
}

const stack = { program: 'lagwarden', stack: 'prod-lag', region: 'eu-west-1' };
const commandsFor = (group?: string) => new Commands({ stackName: 'prod-lag', region: 'eu-west-1' }, 'main', group);

test.each(['billing', '-h', ...AWKWARD_NAMES])('the commands for the group %j reach it, on its own stack', (group) => {
  const commands = commandsFor(group);
  const printed = [
    commands.pause(),
    commands.approve(SCALE),
    commands.approve({ ...SKIP, topics: ['-clicks', 'views'], before: 1000 }, '7f3a'),
    commands.restore(),
    commands.undo('a1'),
    commands.close(),
    commands.status(),
    commands.history(),
  ];
  expect(printed.map(understood)).toMatchObject(
    [
      { command: 'pause', for: 7_200_000 },
      { command: 'remediate', action: 'scale', tasks: 12, execute: true },
      {
        command: 'remediate',
        action: 'skip',
        topics: ['-clicks', 'views'],
        before: '1970-01-01T00:00:01.000Z',
        incident: '7f3a',
        execute: true,
      },
      { command: 'restore', execute: true },
      { command: 'undo', id: 'a1', execute: true },
      { command: 'close' },
      { command: 'status' },
      { command: 'history' },
    ].map((each) => ({ ...each, ...stack, cluster: 'main', group })),
  );
});

test('the commands that name no group are understood too', () => {
  const commands = commandsFor();
  expect([commands.report('7f3a'), commands.doctor(), commands.advise()].map(understood)).toMatchObject([
    { ...stack, command: 'report', incident: '7f3a' },
    { ...stack, command: 'doctor' },
    { command: 'advise', perRecord: 70 },
  ]);
});
