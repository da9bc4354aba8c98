// Turns a draft into a page: gives it an id, a title and links, and makes users' text safe and short enough.

import type { Rule } from '../../model/config';
import { alarmName } from '../../model/names';
import type { GroupStatus } from '../../model/status';
import { clip, clipMiddle } from '../../wording/clipping';
import { printable } from '../../wording/quoting';
import type { Draft, Page } from '../page';
import type { RenderContext, Stage, StageContext } from './stage';

// With at most some 50 lines, these keep every format far below SNS's 256 KiB.
const MAX_LINE = 700;
const MAX_GROUP = 1000;
/** Leaves the headline room in a subject of 99 characters. */
const MAX_NAME_IN_TITLE = 48;

const CONSOLES: Readonly<Record<string, string>> = {
  'aws-cn': 'console.amazonaws.cn',
  'aws-us-gov': 'console.amazonaws-us-gov.com',
};

export const render: Stage = ({ drafts, rule, candidate }, context) => ({
  pages: drafts.map((draft) =>
    pageOf(draft(), context, { graph: rule && graphOf(rule, candidate.status, context), runbook: rule?.runbook }),
  ),
});

/** A pattern's LagGrowth alarm may be on for another group, and a stall of a quiet topic sets off Severity alone. */
function graphOf(rule: Rule, status: GroupStatus | undefined, { deployment, firing }: StageContext): string {
  const [growth, severity] = [
    alarmName(deployment.config, rule, 'LagGrowth'),
    alarmName(deployment.config, rule, 'Severity'),
  ];
  const names = (status?.growth ?? 0) > rule.growth ? ([growth, severity] as const) : ([severity, growth] as const);
  const name = names.find((each) => firing?.has(each)) ?? names[0];
  return `${consoleOf(deployment)}#alarmsV2:alarm/${encodeURIComponent(name)}`;
}

function consoleOf({ region, partition }: StageContext['deployment']): string {
  return `https://${region}.${CONSOLES[partition] ?? 'console.aws.amazon.com'}/cloudwatch/home?region=${region}`;
}

export function pageOf(
  { headline, ...draft }: Draft,
  context: RenderContext,
  { graph, runbook }: Partial<Page['links']> = {},
): Page {
  const [{ deployment, now }, id] = [context, context.newId()];
  const who = [draft.cluster, draft.group].filter((part) => part !== undefined).join('/') || deployment.config.name;
  const lines = (texts: readonly string[]) => texts.map(line);
  return {
    version: 1,
    id,
    thread: draft.incident ?? id,
    time: new Date(now).toISOString(),
    deployment: deployment.config.name,
    ...draft,
    group: draft.group === undefined ? undefined : clip(draft.group, MAX_GROUP),
    title: line(`${clipMiddle(printable(who), MAX_NAME_IN_TITLE)}: ${headline}`),
    impact: lines(draft.impact),
    data: lines(draft.data),
    cause: lines(draft.cause),
    actions: lines(draft.actions),
    next: draft.next.map((step) => ({ ...step, text: line(step.text) })),
    links: {
      graph,
      dashboard: `${consoleOf(deployment)}#dashboards/dashboard/${encodeURIComponent(deployment.dashboardName)}`,
      runbook,
    },
  };
}

function line(text: string): string {
  return clipMiddle(printable(text), MAX_LINE);
}
