// What the notifier has to know of PagerDuty and of Slack. No message here quotes a secret's value.

import { isSafeForSecrets } from '../../model/channels';
import type { Channel, PagerDutySettings } from '../../model/config';
import { pagerDutyEvents } from '../formats/pagerduty';
import { slackMessage } from '../formats/slack';
import type { Page } from '../page';

export interface Request {
  readonly url: string;
  readonly body: object;
}

export interface Service {
  readonly name: string;
  /** The name or ARN of the channel's secret. */
  readonly secret: string;
  /** What the secret must hold. */
  readonly holds: string;
  /** The least time between two requests. */
  readonly gapMs: number;
  isCredential(value: string): boolean;
  requests(page: Page, credential: string): Request[];
  accepted(status: number, text: string): boolean;
}

const PAGERDUTY_URLS = {
  us: 'https://events.pagerduty.com/v2/enqueue',
  eu: 'https://events.eu.pagerduty.com/v2/enqueue',
} as const;

/** Undefined for a channel that is a topic. */
export function serviceOf(channel: Channel | undefined): Service | undefined {
  if (channel?.pagerduty) return pagerDuty(channel.pagerduty);
  return channel?.slack && slack(channel.slack.secret);
}

function pagerDuty({ secret, region = 'us', url = PAGERDUTY_URLS[region] }: PagerDutySettings): Service {
  return {
    name: 'PagerDuty',
    secret,
    holds: 'an Events API v2 integration key, which has 32 letters and digits',
    // A key may send 120 events a minute.
    gapMs: 500,
    isCredential: (value) => /^[A-Za-z\d]{32}$/.test(value),
    requests: (page, key) => pagerDutyEvents(page).map((event) => ({ url, body: { routing_key: key, ...event } })),
    accepted: (status) => status === 202,
  };
}

function slack(secret: string): Service {
  return {
    name: 'Slack',
    secret,
    holds: "an incoming webhook's URL, which starts with https://",
    gapMs: 1000,
    isCredential: isSafeForSecrets,
    requests: (page, url) => [{ url, body: slackMessage(page) }],
    // Any other address of Slack's, such as a channel's own, may answer 200 with a web page.
    accepted: (status, text) => status === 200 && text.trim() === 'ok',
  };
}

/** The secret may hold the bare value, or one key and value, which is how the console saves a secret by default. */
export function credentialIn(text: string, { secret, holds, isCredential }: Service): string {
  const found = valuesIn(text.trim())
    .map((value) => String(value).trim())
    .filter(isCredential);
  if (found[0] !== undefined && found.length === 1) return found[0];
  throw new Error(`The secret ${secret} must hold ${holds}, and holds ${found.length > 1 ? 'several' : 'none'}`);
}

function valuesIn(text: string): unknown[] {
  if (!/^["{]/.test(text)) return [text];
  try {
    const parsed = JSON.parse(text);
    return typeof parsed === 'string' ? [parsed] : Object.values(parsed);
  } catch {
    // The parser's own message would quote the secret.
    return [];
  }
}
