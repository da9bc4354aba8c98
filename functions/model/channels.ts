// Which channels are SNS topics, and which the notifier posts to PagerDuty or Slack.

import type { Channel, Config } from './config';

/** The secret with its PagerDuty integration key or its Slack webhook. Undefined for a topic. */
export function secretOf(channel: Channel | undefined): string | undefined {
  return (channel?.pagerduty ?? channel?.slack)?.secret;
}

/** Equal for two channels whose messages arrive at the same place. */
export function addressOf({ topicArn, pagerduty, slack }: Channel): string {
  return JSON.stringify([topicArn, pagerduty?.secret, pagerduty?.url ?? pagerduty?.region ?? 'us', slack?.secret]);
}

export function notifierChannels({ channels }: Pick<Config, 'channels'>): string[] {
  return Object.keys(channels).filter((name) => secretOf(channels[name]));
}

export function hasNotifier(config: Pick<Config, 'channels'>): boolean {
  return notifierChannels(config).length > 0;
}

/** The default channel always has one, since the construct and the stack's outputs give it. */
export function topicChannels({ channels }: Pick<Config, 'channels'>): [name: string, Channel][] {
  return Object.entries(channels).filter(([name, channel]) => name === 'default' || !secretOf(channel));
}

/** The channels to which the notifier passes the watchdog's alarms. */
export function watchdogChannels({ watchdog, channels }: Config): readonly string[] {
  return watchdog.notify ?? (secretOf(channels.default) && !watchdog.topicArn ? ['default'] : []);
}

/** Plain HTTP is taken only on loopback, where a Lambda extension may listen. `fetch` quotes a login in its error. */
export function isSafeForSecrets(address: string): boolean {
  if (/\s/.test(address) || !URL.canParse(address)) return false;
  const { protocol, hostname, username, password } = new URL(address);
  const local = protocol === 'http:' && ['127.0.0.1', 'localhost', '[::1]'].includes(hostname);
  return (protocol === 'https:' || local) && !username && !password;
}
