// Asking the remediator by hand, and telling what it answered.

import type { ManualInvoke, ManualResponse, UndoInvoke } from '../../../functions/model/payloads';
import { planArguments } from '../../../functions/notify/wording/commands';
import { describePlan } from '../../../functions/reports/sentences';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { describeRanges } from '../../../functions/wording/ranges';
import { paint, type Style } from '../terminal/colour';
import { endWithFinding, UsageError } from '../terminal/errors';
import { printResult } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { stackArguments } from './options';
import { type GroupOptions, scopeArguments } from './scope';
import type { Stack } from './stack';

type Request = ManualInvoke | UndoInvoke;

const STATUSES: Readonly<Record<Exclude<ManualResponse['status'], 'invalid'>, readonly [string, Style]>> = {
  planned: ['Planned', 'cyan'],
  'nothing-to-do': ['Nothing to do', 'green'],
  'under-way': ['Under way', 'cyan'],
  done: ['Done', 'green'],
  refused: ['Refused', 'yellow'],
  'rolled-back': ['Rolled back', 'red'],
  failed: ['Failed', 'red'],
};

export async function askRemediator(stack: Stack, request: Request, options: GroupOptions): Promise<void> {
  const response = await withProgress(request.execute ? 'Carrying it out' : 'Planning', async () =>
    stack.invoke<ManualResponse>('remediator', { ...request, requestedBy: await stack.operator() }),
  );
  const { status, plan, ranges = [], passedOver = [] } = response;
  if (status === 'invalid') throw new UsageError(response.sentence);
  const [label, style] = STATUSES[status];
  const offsets = ranges.map((range) => ({ ...range, from: BigInt(range.from), to: BigInt(range.to) }));
  printResult(options, response, () => [
    `${paint(style, label)}${plan ? `: ${printable(describePlan(plan))}` : ''} (${response.reason})`,
    ...[
      response.sentence,
      ...(offsets.length > 0 ? [`Offsets: ${describeRanges(offsets)}.`] : []),
      ...passedOver.map(({ action, sentence }) => `Not ${action}: ${sentence}`),
    ].map(printable),
    ...nextStep(response, request, options),
  ]);
  if (['refused', 'rolled-back', 'failed'].includes(status)) endWithFinding();
}

function nextStep({ status, plan, action, ranges }: ManualResponse, request: Request, options: GroupOptions): string[] {
  const offer = (purpose: string, command: string, ...rest: string[]): string[] => [
    '',
    purpose,
    `  ${shellCommand(['lagwarden', command, ...scopeArguments(request), ...rest, ...stackArguments(options)])}`,
  ];
  if (status === 'planned' && plan && plan.type !== 'return') {
    const purpose = 'Nothing was changed. To carry it out:';
    if (plan.type === 'undo') return offer(purpose, 'undo', '--id', plan.action, '--execute');
    const incident = 'approval' in request ? request.approval?.incident : undefined;
    const during = incident === undefined ? [] : [`--incident=${incident}`];
    return offer(purpose, 'remediate', ...planArguments(plan), ...during, '--execute');
  }
  if (status === 'done' && plan?.type === 'skip' && action) {
    return offer('To get those records back while Kafka still has them:', 'undo', '--id', action, '--execute');
  }
  if (plan && 'into' in plan && action && ranges?.length && status !== 'under-way') {
    return offer('Once the fix has shipped, to put those records back:', 'redrive', '--id', action);
  }
  return status === 'under-way' ? offer('The schedule carries it on. To follow it:', 'history') : [];
}
