// Slack's incoming webhooks, after its documentation. It has not been compared with the service.

import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { type Answer, LocalService, type Received } from './server';

const LINK = /<(https?:\/\/[^\s<>|]+)\|([^<>]+)>/g;
const isEscaped = (text: string) => !/[<>]|&(?!amp;|lt;|gt;)/.test(text);

const plain = (most: number) =>
  z.strictObject({
    type: z.literal('plain_text'),
    text: z.string().min(1).max(most).refine(isEscaped),
    emoji: z.boolean().optional(),
  });
const markup = z.strictObject({
  type: z.literal('mrkdwn'),
  text: z
    .string()
    .min(1)
    .max(3000)
    .refine((text) => isEscaped(text.replace(LINK, '$1'))),
  verbatim: z.boolean().optional(),
});
export const slackPayload = z.strictObject({
  text: z.string().min(1).max(4000).refine(isEscaped),
  mrkdwn: z.boolean().optional(),
  unfurl_links: z.boolean().optional(),
  unfurl_media: z.boolean().optional(),
  blocks: z
    .array(
      z.discriminatedUnion('type', [
        z.strictObject({ type: z.literal('header'), text: plain(150) }),
        z.strictObject({ type: z.literal('section'), text: z.union([plain(3000), markup]) }),
      ]),
    )
    .max(50),
});

export interface Webhook {
  readonly url: string;
  /** Each as a person would read it, with its header on the first line. */
  readonly messages: string[];
  archived: boolean;
}

export function shownBySlack({ blocks }: z.infer<typeof slackPayload>): string {
  const text = blocks.map((block) => block.text.text).join('\n');
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

export class LocalSlack extends LocalService {
  private readonly webhooks = new Map<string, Webhook>();

  addWebhook(): Webhook {
    const path = `/services/T0123456789/B0123456789/${randomBytes(12).toString('hex')}`;
    const webhook = { url: this.origin + path, messages: [], archived: false };
    this.webhooks.set(path, webhook);
    return webhook;
  }

  protected senderOf({ path }: Received): string {
    return path;
  }

  protected answer(request: Received): Answer {
    const webhook = this.webhooks.get(request.path);
    if (!webhook) return { status: 404, body: 'no_service' };
    if (webhook.archived) return { status: 410, body: 'channel_is_archived' };
    // One a second, with short bursts.
    if (this.exceeds(request, 4, 3000)) return { status: 429, body: 'rate_limited', headers: { 'retry-after': '1' } };
    const { data, error } = slackPayload.safeParse(JSON.parse(request.body));
    if (error) return this.invalid(z.prettifyError(error));
    webhook.messages.push(shownBySlack(data));
    return { status: 200, body: 'ok' };
  }

  protected invalid(why: string): Answer {
    this.violations.push(why);
    return { status: 400, body: 'invalid_payload' };
  }
}
