// The words of a message about one group, in the order in which someone just woken needs them.

import { quotedBy } from '../../model/decision';
import { type ActionRecord, isSameGroup } from '../../model/ledger';
import type { OffsetRange } from '../../model/snapshot';
import type { GroupStatus, Incident, PartitionStatus } from '../../model/status';
import {
  describeAction,
  describeAge,
  describeOverride,
  describePause,
  describeService,
  droppedBy,
} from '../../reports/sentences';
import { clock, count, duration, moment, plural, rate } from '../../wording/figures';
import { listed } from '../../wording/lists';
import { placeOf } from '../../wording/members';
import { describeRanges } from '../../wording/ranges';
import type { GroupView, Notification } from '../group-view';
import type { Draft, PageStep } from '../page';
import { restartsBy, revertible, stuckActions } from './action-facts';
import { approvalStep, repairSteps } from './action-steps';
import { adviceFor } from './advice';
import { badRecordSteps, deadLetterLines, redriveSteps } from './bad-record';
import type { Commands } from './commands';

const MAX_PARTITIONS = 3;
const MAX_ACTIONS = 5;
const MAX_TOPICS = 5;

export function groupPage(notification: Notification, view: GroupView, commands: Commands): Draft {
  const { incident, kind } = notification;
  const over = incident?.closed !== undefined;
  const status = over ? view.ended : view.status;
  const actions = view.actions.filter(
    (action) => notification.actions.includes(action) || (incident && action.incident === incident.id),
  );
  const live = !over && (incident !== undefined || notification.actions.length === 0) ? status : undefined;
  const routine = notification.urgency === 'notice' && notification.actions.length > 0;
  const outdated =
    status && notification.actions.some(({ finished }) => finished?.outcome === 'done' && finished.at >= status.time);
  return {
    kind,
    urgency: notification.urgency,
    cluster: view.cluster,
    group: view.group,
    incident: incident?.id,
    ending: kind === 'closed' ? incident?.closed?.ending : undefined,
    figures: status && {
      diagnosis: status.diagnosis,
      severity: status.severity,
      lag: status.lag === null ? null : String(status.lag),
      timeLagSeconds: status.timeLagSeconds,
      secondsToLoss: status.secondsToLoss,
    },
    headline: notification.headline,
    impact: [
      ...(status ? [`${outdated ? 'Before the action: ' : ''}${backlog(status)}`] : []),
      ...(incident ? [span(incident, notification)] : []),
    ],
    data: data(status, incident, actions, unread(view, notification, actions)),
    cause: live && !routine ? [live.summary, ...worstPartitions(live), evidence(live), ...habits(live)] : [],
    actions: [...done(actions), ...(live && incident ? decided(view) : []), ...standing(view, notification)],
    next: next(notification, view, live, actions, commands),
    silence: kind === 'closed' ? undefined : commands.silence(),
    pause: kind !== 'closed' && view.rule && view.rule.mode !== 'observe' && !view.pause ? commands.pause() : undefined,
  };
}

function backlog(status: GroupStatus): string {
  const { lag, waiting, growth, secondsToDrain, coverage } = status;
  if (lag === null)
    return `The lag is unknown: ${count(coverage.read)} of ${plural(coverage.total, 'partition')} could be read.`;
  const age = lag > 0n ? describeAge(status) : undefined;
  const trend =
    secondsToDrain !== null && lag > 0n
      ? ` It should drain in about ${duration(secondsToDrain)}.`
      : growth !== null && growth > 0
        ? ` It grew by ${count(growth)} in the last window.`
        : '';
  const uncommitted = waiting > 0n ? ` Another ${count(waiting)} wait on partitions with no commit.` : '';
  return `${plural(lag, 'record')} behind${age ? `, the oldest ${age} old` : ''}.${trend}${uncommitted}`;
}

function span({ id, beganAt, closed }: Incident, { incidentsThisWeek }: Notification): string {
  const lasted = closed ? ` and lasted ${duration((closed.at - beganAt) / 1000)}` : '';
  const repeats = incidentsThisWeek > 1 ? ` The group has had ${incidentsThisWeek} in a week.` : '';
  return `Incident ${id} began ${moment(beganAt)}${lasted}.${repeats}`;
}

function data(
  status: GroupStatus | undefined,
  incident: Incident | undefined,
  actions: readonly ActionRecord[],
  unreadLines: readonly string[],
): string[] {
  const dropped = droppedBy(actions);
  const lines = [
    ...byTopic(incident?.lost ?? []).map((ranges) => `LOST to retention before they were read: up to ${ranges}.`),
    ...unreadLines,
    ...deadLetterLines(actions),
    ...(dropped.length > 0 ? [`SKIPPED by Lagwarden: ${describeRanges(dropped)}.`] : []),
  ];
  if (incident?.closed) return lines.length > 0 ? lines : [ENDED_WITHOUT_RANGES[incident.closed.ending]];
  if (!status) return lines;
  if (status.diagnosis === 'offsets-lost') return [...lines, "AT RISK: the group's place in its topics is gone."];
  if (status.lag === null) return [...lines, 'Whether more is at risk cannot be seen just now.'];
  const reach =
    status.secondsToLoss === null
      ? undefined
      : `unread records ${status.secondsToLoss < 1 ? 'now' : `in about ${duration(status.secondsToLoss)}`}`;
  if (status.severity === 2 && reach) return [...lines, `AT RISK: retention reaches ${reach}.`];
  if (lines.length > 0) return lines;
  if (status.severity === 2) return ['AT RISK: retention is close to unread records.'];
  return [
    `Nothing has been lost. ${reach ? `Retention would reach ${reach}.` : 'Retention is not seen gaining on the group.'}`,
  ];
}

/** What a stop or a rebalance may have cost this group, whichever group on the target it was for. */
function unread(view: GroupView, notification: Notification, own: readonly ActionRecord[]): string[] {
  const others = view.costly.filter(
    (action) =>
      notification.actions.includes(action) || action.startedAt >= (notification.incident?.openedAt ?? Infinity),
  );
  return [...own, ...others]
    .filter(({ finished }) => finished?.reason === 'records-at-risk')
    .slice(-MAX_TOPICS)
    .flatMap(({ lost, group, startedAt }) => {
      const cause = `MAY BE UNREAD after the action of ${clock(startedAt)}${group === view.group ? '' : ` for ${group}`}`;
      if (!lost) return [`${cause}: the records that it names below.`];
      const mine = lost.filter((range) => isSameGroup(range, view));
      const others = [...new Set(lost.filter((range) => !isSameGroup(range, view)).map((range) => range.group))];
      return [
        ...byTopic(mine).map((ranges) => `${cause}: up to ${ranges}.`),
        ...(others.length > 0 ? [`${cause}: records of ${listed(others)}, on the same target.`] : []),
      ];
    });
}

/** A line for each topic, so that one with many partitions cannot crowd out another. */
function byTopic(ranges: readonly OffsetRange[]): string[] {
  const topics = [...new Set(ranges.map(({ topic }) => topic))];
  const lineOf = (topic: string): number => Math.min(topics.indexOf(topic), MAX_TOPICS - 1);
  return topics
    .slice(0, MAX_TOPICS)
    .map((_, line) => describeRanges(ranges.filter(({ topic }) => lineOf(topic) === line)));
}

const ENDED_WITHOUT_RANGES = {
  drained: 'Nothing was skipped or lost.',
  skipped: 'Offsets were moved forward, not by Lagwarden. The records between were never read.',
  lost: 'Unread records were lost. Which ones could not be seen.',
  closed: 'The backlog was not seen to drain.',
} as const;

function worstPartitions({ partitions }: GroupStatus): string[] {
  return partitions
    .filter(({ lag }) => lag > 0n)
    .slice(0, MAX_PARTITIONS)
    .map(partitionLine);
}

function partitionLine(status: PartitionStatus): string {
  const { topic, partition, lag, committed, stillSince, input, output, member } = status;
  const facts = [
    `${count(lag)} behind`,
    stillSince !== undefined && committed !== null && `at offset ${committed} since ${clock(stillSince)}`,
    flow(input, output),
    member && `on ${placeOf(member)}`,
  ];
  return `${topic} partition ${partition}: ${facts.filter(Boolean).join(', ')}.`;
}

function evidence({ input, output, members, state, service, coverage, time, incident }: GroupStatus): string {
  const usual = incident?.usual.input ?? null;
  const facts = [
    flow(input, output),
    usual !== null && `usually ${rate(usual)} in`,
    `${plural(members, 'member')}, ${state}`,
    service && describeService(service),
    `${count(coverage.read)} of ${plural(coverage.total, 'partition')} read at ${clock(time)}`,
  ];
  return `In all: ${facts.filter(Boolean).join('; ')}.`;
}

function habits({ habits = [] }: GroupStatus): string[] {
  return habits.length > 0 ? [`Learned of this group: ${habits.join('; ')}.`] : [];
}

function flow(input: number | null, output: number | null): string | false {
  return input !== null && output !== null && `${rate(input)} in, ${rate(output)} out`;
}

function done(actions: readonly ActionRecord[]): string[] {
  const earlier = actions.length - MAX_ACTIONS;
  const lines = actions.slice(-MAX_ACTIONS).map((action) => {
    const asked = action.manual ? `, asked for by ${action.requestedBy}` : '';
    const result = action.finished?.sentence ?? (action.failure ? `It keeps failing: ${action.failure.error}` : '');
    return `At ${clock(action.startedAt)}${asked}, ${describeAction(action)}. ${result}`.trim();
  });
  return earlier > 0 ? [`${plural(earlier, 'earlier action')} left out.`, ...lines] : lines;
}

/** A decision's sentence names its plan, and in `observe` mode says that it was not carried out. */
function decided({ decision, rule, actions, status }: GroupView): string[] {
  if (!decision) return [];
  const { verdict, plan, sentence, passedOver } = decision;
  // The ledger may have been read after the decision was carried out.
  const begun = actions.some((action) => action.plan.type === plan?.type && action.startedAt >= (status?.time ?? 0));
  const openings = {
    act: begun ? 'Decided: ' : 'Starting now: ',
    propose: rule?.mode === 'manual' ? 'Waiting for approval: ' : '',
    wait: 'Waiting: ',
    refuse: 'No action: ',
    none: 'No action: ',
  };
  return [
    ...(quotedBy(decision).length > 0 ? [] : [openings[verdict] + sentence]),
    ...passedOver.map((passed) => `Will not ${passed.action}: ${passed.sentence}`),
  ];
}

function standing(view: GroupView, notification: Notification): string[] {
  const { overrides, actions, pause, hold, now } = view;
  const obstacle = revertible(view).length > 0 ? view.revertCheck?.obstacle : undefined;
  const restarts = restartsBy(actions, now);
  const days = new Set(restarts.map(({ startedAt }) => new Date(startedAt).toISOString().slice(0, 10))).size;
  const repeated =
    restarts.length > 1 && (notification.incident || notification.actions.some(({ plan }) => plan.type === 'restart'));
  return [
    ...(repeated
      ? [`Restarted ${restarts.length} times in a week, on ${plural(days, 'day')}. Restarts hide a fault: find it.`]
      : []),
    ...overrides.map((override) => `Still to be put back: ${describeOverride(override)}.`),
    ...(obstacle && notification.overdue ? [`That is waiting: ${obstacle.sentence}`] : []),
    ...(pause ? [`Automation is paused for ${describePause(pause)}`] : []),
    ...(hold?.silence ? [`Other pages are silenced for ${describePause(hold.silence)}`] : []),
  ];
}

function next(
  notification: Notification,
  view: GroupView,
  live: GroupStatus | undefined,
  actions: readonly ActionRecord[],
  commands: Commands,
): PageStep[] {
  const { decision, rule } = view;
  const steps = repairSteps(notification, view, commands);
  if (live && rule?.mode === 'manual' && decision?.verdict === 'propose' && decision.plan) {
    steps.push(approvalStep(decision.plan, live, rule, commands));
  }

  if (live && (notification.urgency === 'page' || live.diagnosis === 'rewound')) {
    const acting =
      stuckActions(view).length === 0 &&
      (decision?.verdict === 'act' ||
        actions.some(({ finished }) => !finished || (finished.outcome === 'done' && finished.at >= live.time)));
    if (acting)
      steps.push({
        text: 'Lagwarden is acting, and will say how it went. Any further step is for if that does not help. To follow it:',
        command: commands.status(),
      });
    steps.push(...adviceFor(live, commands), ...badRecordSteps(live, rule, commands));
  }
  steps.push(...redriveSteps(actions, commands));
  const skip = actions.findLast((action) => droppedBy([action]).length > 0);
  if (skip && droppedBy(actions).length > 0) {
    steps.push({
      text: 'To read the skipped records after all, while Kafka still has them:',
      command: commands.undo(skip.id),
    });
  }
  if (notification.incident?.closed)
    steps.push({ text: 'For the post-mortem:', command: commands.report(notification.incident.id) });
  return steps;
}
