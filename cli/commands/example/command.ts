import { join, resolve } from 'node:path';
import { readConfigFile } from '../../../functions/config/file';
import { format } from '../../../functions/notify/formats';
import type { Page } from '../../../functions/notify/page';
import { DryRun } from '../../../functions/remediation/dry-run';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { outputOption, writeReport } from '../../common/overview/report-file';
import { paint } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { type OutputOptions, printResult } from '../../common/terminal/output';
import { readTrace } from '../../common/traces/read';
import { Timeline } from '../../common/traces/timeline';
import { traceReport } from '../../common/traces/trace-report';

/** From the bundle, dist/cli/main.js. */
const EXAMPLES = join(__dirname, '..', '..', 'examples');
const [TRACE, CONFIG] = [join(EXAMPLES, 'shop.jsonl'), join(EXAMPLES, 'shop.yaml')];

const INTRODUCTION = [
  'This is a recording of three consumer groups on a real Kafka broker, sampled every ten seconds.',
  "billing gets a surge, search's database slows down, and checkout meets a record that it cannot process.",
];

export function exampleCommand(): Command {
  return new Command('example')
    .summary('see what Lagwarden does, on a recording from a real broker')
    .description(
      'Replays a recording of three incidents, prints the diagnoses and pages, and writes the report. It needs neither AWS nor Kafka.',
    )
    .addOption(outputOption())
    .examples(['Three incidents, each with its own answer', 'example'])
    .action(example);
}

async function example(options: OutputOptions & { readonly output: string }): Promise<void> {
  const config = readConfigFile(CONFIG);
  const [run, timeline] = [new DryRun(config), new Timeline()];
  const lines: string[] = [];
  const messages: Page[] = [];
  for await (const { snapshot, services } of readTrace(TRACE, config)) {
    const step = run.step(snapshot, services);
    lines.push(...timeline.linesFor(step));
    messages.push(...step.messages.map(({ page }) => page));
  }
  const file = resolve(options.output);
  await writeReport(file, await traceReport(TRACE, config, { limit: Number.POSITIVE_INFINITY }));

  const pages = messages.filter(({ urgency }) => urgency === 'page');
  printResult(options, { trace: TRACE, config: CONFIG, messages, file }, () => [
    ...INTRODUCTION,
    '',
    ...lines,
    timeline.summary(),
    '',
    paint('bold', 'These are the pages, as the person on call gets them:'),
    ...pages.flatMap((page) => [
      '',
      ...format(page, 'text')
        .body.trimEnd()
        .split('\n')
        .map((line) => `│ ${line}`),
    ]),
    '',
    `The report, with a post-mortem of each incident, is ${printable(file)}`,
    'To try another policy, copy the configuration, change it, and give it to:',
    `  ${printable(shellCommand(['lagwarden', 'replay', TRACE, '--config', CONFIG]))}`,
  ]);
}
