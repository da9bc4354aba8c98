import { version } from '../package.json';
import { adviseCommand } from './commands/advise/command';
import { checkCommand } from './commands/check/command';
import { closeCommand } from './commands/close/command';
import { describeCommand } from './commands/describe/command';
import { doctorCommand } from './commands/doctor/command';
import { exampleCommand } from './commands/example/command';
import { historyCommand } from './commands/history/command';
import { initCommand } from './commands/init/command';
import { pauseCommand } from './commands/pause/command';
import { rbacCommand } from './commands/rbac/command';
import { redriveCommand } from './commands/redrive/command';
import { remediateCommand } from './commands/remediate/command';
import { replayCommand } from './commands/replay/command';
import { reportCommand } from './commands/report/command';
import { restoreCommand } from './commands/restore/command';
import { resumeCommand } from './commands/resume/command';
import { silenceCommand } from './commands/silence/command';
import { unsilenceCommand } from './commands/silence/unsilence';
import { statusCommand } from './commands/status/command';
import { undoCommand } from './commands/undo/command';
import { watchCommand } from './commands/watch/command';
import { Command } from './common/terminal/command';

/** Commands load the AWS SDK and kafkajs inside their actions, so that those that need neither start quickly. */
function commands(): Command[] {
  return [
    // In the order of the help.
    exampleCommand(),
    watchCommand(),
    replayCommand(),
    describeCommand(),
    adviseCommand(),
    initCommand(),
    checkCommand(),
    rbacCommand(),
    doctorCommand(),
    statusCommand(),
    reportCommand(),
    historyCommand(),
    remediateCommand(),
    undoCommand(),
    redriveCommand(),
    pauseCommand(),
    resumeCommand(),
    silenceCommand(),
    unsilenceCommand(),
    closeCommand(),
    restoreCommand(),
  ];
}

/** It throws where commander would exit, and leaves the printing of errors to its caller. */
export function buildProgram(): Command {
  const program = new Command('lagwarden')
    .description('Finds out why a Kafka consumer group lags, and applies the gentlest permitted fix.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .examples(
      ['See what it does, on a recording', 'example'],
      ['See lag and its causes now, with no AWS account', 'watch --bootstrap localhost:9092'],
      ['Write a configuration for a cluster', 'init --bootstrap localhost:9092'],
      ['Ask the deployed stack what is wrong', 'status'],
    )
    .addHelpText('after', '\nExit status: 0 fine, 1 a finding, a refusal or a failure, 2 bad usage or input.');
  for (const command of commands()) {
    program.addCommand(command.copyInheritedSettings(program).option('--json', 'print JSON, for programs'));
  }
  return program;
}
