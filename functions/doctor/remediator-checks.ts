// What the remediator depends on, and the way from an alarm to a person.

import { type CloudWatchClient, paginateDescribeAlarms } from '@aws-sdk/client-cloudwatch';
import { paginateListSubscriptionsByTopic, type SNSClient, type Subscription } from '@aws-sdk/client-sns';
import { secretOf } from '../model/channels';
import type { Config } from '../model/config';
import { type Deployment, functionName } from '../model/deployment';
import { watchingRules } from '../model/matching';
import { alarmName, RULE_ALARMS } from '../model/names';
import type { Table } from '../store/table';
import { plural } from '../wording/figures';
import { listed } from '../wording/lists';
import { checkDeadLetterTopics } from './dead-letter-checks';
import { attempt, type DoctorFinding, EXAMINATION_MS, examine, failed, isDenial, ok, warning } from './finding';
import { checkClusters } from './kafka-checks';
import { checkKubernetes } from './kubernetes-checks';
import { checkTargets, type TargetReach } from './target-checks';

interface Reach extends TargetReach {
  readonly table: Table;
  readonly cloudWatch: CloudWatchClient;
  readonly sns: SNSClient;
}

export function examineRemediator(reach: Reach): Promise<{ findings: DoctorFinding[] }> {
  const deadline = Date.now() + EXAMINATION_MS;
  return examine(reach.table, (deployment) => [
    attempt('alarm', deployment.config.name, deadline, () => checkAlarms(reach.cloudWatch, deployment.config)),
    ...checkTopics(reach.sns, deployment, deadline),
    ...checkClusters(deployment.config, 'remediator', deadline),
    ...checkKubernetes(deployment.config, 'remediator', deadline),
    ...checkDeadLetterTopics(deployment.config, deadline),
    ...checkTargets(deployment.config, reach, deadline),
  ]);
}

async function checkAlarms(client: CloudWatchClient, config: Config): Promise<DoctorFinding[]> {
  const enabled = new Map<string, boolean | undefined>();
  for await (const page of paginateDescribeAlarms({ client, pageSize: 100 }, { AlarmNamePrefix: `${config.name}/` })) {
    for (const { AlarmName = '', ActionsEnabled } of page.MetricAlarms ?? []) enabled.set(AlarmName, ActionsEnabled);
  }
  const expected = watchingRules(config).flatMap((rule) =>
    RULE_ALARMS.map((metric) => alarmName(config, rule, metric)),
  );
  const missing = expected.filter((name) => !enabled.has(name));
  const muted = [...enabled.keys()].filter((name) => !enabled.get(name));
  const findings: DoctorFinding[] = [];
  if (missing.length > 0) {
    const fix = 'CloudFormation does not notice a deleted alarm. Deploy without its rule, and then with it.';
    findings.push(failed('alarm', config.name, `There is no alarm ${listed(missing)}.`, fix));
  }
  if (muted.length > 0) {
    const message = `The actions of ${listed(muted)} are disabled, so it starts no page and no action.`;
    findings.push(failed('alarm', config.name, message, 'Run "aws cloudwatch enable-alarm-actions" on each.'));
  }
  return findings.length > 0 ? findings : [ok('alarm', config.name, `All ${enabled.size} alarms are enabled.`)];
}

function checkTopics(sns: SNSClient, deployment: Deployment, deadline: number): Promise<DoctorFinding[]>[] {
  const { config, channelTopicArns, watchdogTopicArn, alarmTopicArn, notifierTopicArn } = deployment;
  const forPeople = (subject: string, arn: string): Promise<DoctorFinding[]> =>
    attempt('topic', subject, deadline, async () => {
      try {
        return judgeSubscribers(subject, arn, await subscriptionsOf(sns, arn));
      } catch (error) {
        // Only a topic's owner may list its subscriptions.
        if (!isDenial(error as Error) || arn.split(':')[4] === deployment.account) throw error;
        return warning(
          'topic',
          subject,
          `${arn} is in another account, which hides its subscribers.`,
          'Run doctor with --page.',
        );
      }
    });
  const used = new Set(
    config.groups.flatMap(({ notify }) => notify).filter((name) => !secretOf(config.channels[name])),
  );
  return [
    ...[...used].map((channel) => forPeople(`channel ${channel}`, channelTopicArns[channel] ?? '')),
    forPeople('watchdog', watchdogTopicArn),
    ...(notifierTopicArn ? [forPeople('notifier', notifierTopicArn)] : []),
    attempt('topic', 'alarms', deadline, async () => {
      const remediator = `:function:${functionName(config.name, 'remediator')}`;
      const subscribed = (await subscriptionsOf(sns, alarmTopicArn)).some(({ Endpoint }) =>
        Endpoint?.endsWith(remediator),
      );
      if (subscribed) return ok('topic', 'alarms', 'The remediator is subscribed.');
      return failed('topic', 'alarms', 'The remediator is not subscribed.', `Subscribe it to ${alarmTopicArn} again.`);
    }),
  ];
}

function judgeSubscribers(subject: string, arn: string, subscriptions: readonly Subscription[]): DoctorFinding {
  // In place of an ARN, SNS gives PendingConfirmation or Deleted.
  const confirmed = subscriptions.filter(({ SubscriptionArn }) => SubscriptionArn?.startsWith('arn:'));
  const pending = subscriptions.filter(({ SubscriptionArn }) => SubscriptionArn === 'PendingConfirmation');
  if (pending.length > 0) {
    // The address of a webhook can be its secret.
    const who = listed(
      pending.map(({ Protocol, Endpoint }) => (Protocol === 'email' ? `${Endpoint}` : `an ${Protocol} endpoint`)),
    );
    const fix = 'Follow the link in the confirmation that SNS sent, or request it again in the SNS console.';
    return (confirmed.length > 0 ? warning : failed)(
      'topic',
      subject,
      `${who} has not confirmed, and hears nothing.`,
      fix,
    );
  }
  if (confirmed.length > 0) return ok('topic', subject, `It has ${plural(confirmed.length, 'confirmed subscriber')}.`);
  return failed(
    'topic',
    subject,
    'It has no subscriber, so nobody hears it.',
    `Give it emails, or subscribe to ${arn}.`,
  );
}

async function subscriptionsOf(client: SNSClient, TopicArn: string): Promise<Subscription[]> {
  const subscriptions: Subscription[] = [];
  for await (const page of paginateListSubscriptionsByTopic({ client }, { TopicArn })) {
    subscriptions.push(...(page.Subscriptions ?? []));
  }
  return subscriptions;
}
