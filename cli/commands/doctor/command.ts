import { Option } from 'commander';
import { type Check, type DoctorFinding, failed } from '../../../functions/doctor/finding';
import { MINUTE } from '../../../functions/model/time';
import { plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { openStack, type StackOptions, withStackOptions } from '../../common/stack/options';
import type { Stack } from '../../common/stack/stack';
import { paint, type Style } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { durationArgument } from '../../common/terminal/options';
import { printResult } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';

type Role = 'sampler' | 'remediator' | 'notifier';

interface DoctorOptions extends StackOptions {
  readonly page?: boolean;
  readonly channel?: string;
  readonly timeout: number;
}

/** `from` names the functions that found it. */
type Found = DoctorFinding & { readonly from: readonly Role[] };

const HEADINGS: Record<Check, string> = {
  aws: 'AWS endpoints',
  broker: 'Brokers',
  rights: 'Kafka permissions',
  rule: 'Rules',
  sampling: 'Sampling',
  prometheus: 'Prometheus',
  target: 'Targets',
  alarm: 'Alarms',
  topic: 'SNS topics',
  channel: 'PagerDuty and Slack',
  page: 'Test page',
};
const MARKS: Record<DoctorFinding['result'], readonly [Style, string]> = {
  ok: ['green', 'ok     '],
  warning: ['yellow', 'warning'],
  failed: ['red', 'FAILED '],
};
const MAX_FINE_LINES = 6;

export function doctorCommand(): Command {
  const command = new Command('doctor')
    .summary('test a deployed stack from inside its functions')
    .description(
      'The sampler and the remediator try all that they depend on, from their own network and with their own permissions: ' +
        'brokers, Kafka permissions, rules, AWS endpoints, targets, alarms and subscribers. It changes nothing, and each ' +
        'failure names its fix.',
    )
    .option('--page', 'also set a test alarm, which pages every channel')
    .option('--channel <name>', 'with --page, page only this channel')
    .addOption(
      new Option('--timeout <duration>', 'how long to wait for that page')
        .argParser(durationArgument)
        .default(MINUTE, '1m'),
    );
  return withStackOptions(command)
    .examples(
      ['After a deploy', 'doctor'],
      ['Prove the way from an alarm to whoever is on call', 'doctor --page'],
      ['Test one channel, and wake no other', 'doctor --page --channel payments'],
    )
    .action(run);
}

async function run(options: DoctorOptions): Promise<void> {
  const { channel } = options;
  if (channel !== undefined && !options.page)
    throw new UsageError('--channel says where a test page goes. Add --page.');
  const stack = await openStack(options);
  if (channel !== undefined) await (await import('./test-page.js')).requireChannel(stack, channel);
  const found = await withProgress('Testing from inside the sampler and the remediator', () =>
    Promise.all([
      ask(stack, 'sampler'),
      ask(stack, 'remediator'),
      ...(stack.locator.notifier ? [ask(stack, 'notifier')] : []),
    ]),
  );
  if (options.page) {
    const { testPage } = await import('./test-page.js');
    const paged = await withProgress('Waiting for the test page', () => testPage(stack, options.timeout, channel));
    found.push(paged.map((finding) => ({ ...finding, from: ['remediator'] })));
  }
  const findings = merged(found.flat());
  const ok = findings.every(({ result }) => result !== 'failed');
  printResult(options, { ok, findings }, () => linesOf(findings));
  if (!ok) endWithFinding();
}

async function ask(stack: Stack, role: Role): Promise<Found[]> {
  const fix = 'Your own credentials need lambda:InvokeFunction on it. If it ran and failed, its log says why.';
  const { findings } = await stack
    .invoke<{ findings: DoctorFinding[] }>(role, { doctor: true })
    .catch((error: Error) => ({ findings: [failed('aws', stack.locator[role] ?? role, error.message, fix)] }));
  return findings.map((finding) => ({ ...finding, from: [role] }));
}

/** Both functions test the same brokers, and many rules may name one target. */
function merged(findings: readonly Found[]): Found[] {
  const distinct = new Map<string, Found>();
  for (const { from, ...finding } of findings) {
    const key = JSON.stringify(finding);
    distinct.set(key, { ...finding, from: [...new Set([...(distinct.get(key)?.from ?? []), ...from])] });
  }
  return Object.keys(HEADINGS).flatMap((check) => [...distinct.values()].filter((one) => one.check === check));
}

function linesOf(findings: readonly Found[]): string[] {
  const sections = Object.entries(HEADINGS).flatMap(([check, heading]) => {
    const section = findings.filter((finding) => finding.check === check);
    const unshown = section.filter(({ result }) => result === 'ok').slice(MAX_FINE_LINES);
    if (section.length === 0) return [];
    return [
      paint('bold', heading),
      ...section.filter((finding) => !unshown.includes(finding)).flatMap(findingLines),
      ...(unshown.length > 0 ? [`  ${paint(...MARKS.ok)} and ${unshown.length} more`] : []),
    ];
  });
  const count = (wanted: DoctorFinding['result']): number => findings.filter(({ result }) => result === wanted).length;
  return [...sections, '', `${count('ok')} fine, ${plural(count('warning'), 'warning')}, ${count('failed')} failed.`];
}

function findingLines({ result, subject, message, fix, from }: Found): string[] {
  const where = paint('dim', `(${from.join(', ')})`);
  const line = `  ${paint(...MARKS[result])} ${printable(subject)}: ${printable(message)} ${where}`;
  return fix ? [line, `          Fix: ${printable(fix)}`] : [line];
}
