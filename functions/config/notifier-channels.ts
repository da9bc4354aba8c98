// The keys of PagerDuty and Slack channels, and what they rule out.

import * as z from 'zod';
import { choice, type Field, id, listOf, optional, required, type Spec, section } from '../fields';
import { type Problem, show } from '../fields/problems';
import { isSafeForSecrets, secretOf } from '../model/channels';
import type { Channel, Config, PagerDutySettings, SlackSettings } from '../model/config';

/** A webhook's URL or its path, or an integration key of a PagerDuty service or orchestration. */
const SECRET_VALUE = /:\/\/|hooks\.slack|\bT[A-Z\d]{8,}\/B[A-Z\d]{8,}\/|^\s*([\da-f]{32}|R[\dA-Z]{31})\s*$/;

/** Other errors quote the value that they refuse, and a value that was taken would be in the stack's template. */
function withoutSecretValue<T>(field: Field<T>, what: string, example: string): Field<T> {
  const fix = `Store the ${what} in Secrets Manager, and write that secret's name, as in { secret: ${example} }.`;
  return z.preprocess((value, context) => {
    const refuse = (message: string, path: string[]): void =>
      void context.issues.push({ code: 'custom', input: undefined, path, message: `${message} ${fix}` });
    if (typeof value === 'string') refuse('is not a mapping.', []);
    else if (SECRET_VALUE.test(String(Object(value).secret))) refuse(`looks like the ${what} itself.`, ['secret']);
    return value;
  }, field);
}

export function notifierSettings(): Spec<Pick<Channel, 'pagerduty' | 'slack'>> {
  const pagerDuty = section<PagerDutySettings>({
    secret: required(id.secret, 'A secret with the integration key.'),
    region: optional(choice(['us', 'eu']), "The account's service region: `us` or `eu`.", '`us`'),
    url: optional(id.url, 'Another Events API v2 endpoint, such as a proxy.', "the region's"),
  });
  const slack = section<SlackSettings>({ secret: required(id.secret, "A secret with the webhook's URL.") });
  return {
    pagerduty: optional(
      withoutSecretValue(pagerDuty, 'integration key', 'pagerduty/payments'),
      "Sends to PagerDuty's Events API v2, in place of a topic.",
    ),
    slack: optional(
      withoutSecretValue(slack, 'webhook URL', 'slack/payments'),
      'Sends to a Slack incoming webhook, in place of a topic.',
    ),
  };
}

/** PagerDuty takes no notices by either way, and what asks about that goes by the format. */
export function defaultFormat({ pagerduty, slack }: Pick<Channel, 'pagerduty' | 'slack'>): Channel['format'] {
  return pagerduty ? 'pagerduty' : slack ? 'chat' : 'text';
}

export const watchdogNotify = listOf(id.anyText, 'List channels that have pagerduty or slack, or write [] for none.');

export function* notifierConflicts({ channels, watchdog }: Config): Generator<Problem> {
  for (const [name, channel] of Object.entries(channels)) {
    for (const { path, message } of channelConflicts(channel)) yield { path: ['channels', name, ...path], message };
  }
  for (const name of watchdog.notify ?? []) {
    if (secretOf(channels[name])) continue;
    const message = `has ${show(name)}, which is not a channel with pagerduty or slack. For others, give the watchdog emails or a topicArn.`;
    yield { path: ['watchdog', 'notify'], message };
  }
}

function* channelConflicts(channel: Channel): Generator<Problem> {
  const { pagerduty, slack, emails, topicArn, format } = channel;
  if (!pagerduty && !slack) return;
  const service = pagerduty ? 'pagerduty' : 'slack';
  const others = { slack: pagerduty && slack, emails: emails.length > 0, topicArn };
  for (const [key, given] of Object.entries(others)) {
    const message = `is given beside ${service}, but a channel goes to one place. Make two channels, and list both under notify.`;
    if (given) yield { path: [key], message };
  }
  if (format !== defaultFormat(channel)) {
    yield { path: ['format'], message: `is ${format}, but ${service} has a format of its own. Leave it out.` };
  }
  if (pagerduty?.url && pagerduty.region) {
    yield { path: ['pagerduty', 'region'], message: 'is given beside url, which replaces it. Leave one of them out.' };
  }
  if (pagerduty?.url && !isSafeForSecrets(pagerduty.url)) {
    const message = 'is not an https URL without a login, and the integration key would be sent to it.';
    yield { path: ['pagerduty', 'url'], message };
  }
}
