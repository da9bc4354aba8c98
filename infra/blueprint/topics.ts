import { ConfigError, type KeyPath, type Problem, show } from '../../functions/fields/problems';
import { hasNotifier, topicChannels, watchdogChannels } from '../../functions/model/channels';
import type { Config } from '../../functions/model/config';
import { escapeTemplateSyntax } from '../../functions/model/template-syntax';

export interface TopicPlan {
  /** `Alarms`, `Watchdog`, `Notifier` or `Channel-<name>`. */
  readonly id: string;
  readonly purpose: string;
  readonly emails: readonly string[];
  /** Set when the topic is the user's own, and so is not created. */
  readonly existingArn?: string;
}

export function channelTopicId(channel: string): string {
  return `Channel-${channel}`;
}

export const NOTIFIER_TOPIC: TopicPlan = { id: 'Notifier', purpose: 'wakes the notifier', emails: [] };

/** Those that the notifier is subscribed to. */
export function notifierTopicIds(config: Config): string[] {
  if (!hasNotifier(config)) return [];
  return [NOTIFIER_TOPIC.id, ...(watchdogChannels(config).length > 0 ? ['Watchdog'] : [])];
}

export function topicPlans(config: Config): TopicPlan[] {
  const { watchdog } = config;
  return [
    { id: 'Alarms', purpose: 'carries alarms to the remediator', emails: [] },
    {
      id: 'Watchdog',
      purpose: 'tells people that Lagwarden itself is failing',
      emails: watchdog.emails,
      existingArn: watchdog.topicArn,
    },
    ...(hasNotifier(config) ? [NOTIFIER_TOPIC] : []),
    ...topicChannels(config).map(([name, { emails, topicArn, format }]) => ({
      id: channelTopicId(name),
      purpose: `carries the pages of channel ${name} as ${format}`,
      emails,
      existingArn: topicArn,
    })),
  ];
}

/** A name can be escaped in a template. An address that was would no longer reach anyone. */
export function checkEmails({ channels, watchdog }: Config): void {
  const problemsOf = (path: KeyPath, emails: readonly string[]): Problem[] =>
    emails
      .filter((email) => escapeTemplateSyntax(email, () => '') !== email)
      .map((email) => ({
        path: [...path, 'emails'],
        message: `has ${show(email)}, which the CDK or CloudFormation would replace with something else. Write the address itself.`,
      }));
  const ofChannels = Object.entries(channels).flatMap(([name, { emails }]) => problemsOf(['channels', name], emails));
  // The watchdog's are by default those of a channel.
  const problems = ofChannels.length > 0 ? ofChannels : problemsOf(['watchdog'], watchdog.emails);
  if (problems.length > 0) throw new ConfigError(problems);
}
