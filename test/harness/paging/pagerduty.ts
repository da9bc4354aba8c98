// PagerDuty's Events API v2, after its developer documentation. It has not been compared with the service.

import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { type Answer, LocalService, type Received } from './server';

const MAX_BYTES = 512 * 1024;
const EVENTS_A_MINUTE = 120;

const keys = { routing_key: z.string().length(32), dedup_key: z.string().min(1).max(255) };
export const pagerDutyEvent = z.discriminatedUnion('event_action', [
  z.strictObject({ ...keys, event_action: z.enum(['acknowledge', 'resolve']) }),
  z.strictObject({
    ...keys,
    event_action: z.literal('trigger'),
    client: z.string().optional(),
    client_url: z.url().optional(),
    payload: z.strictObject({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(['critical', 'error', 'warning', 'info']),
      timestamp: z.iso.datetime({ offset: true }).optional(),
      component: z.string().optional(),
      group: z.string().optional(),
      class: z.string().optional(),
      custom_details: z.record(z.string(), z.unknown()).optional(),
    }),
    links: z.array(z.strictObject({ href: z.url(), text: z.string().optional() })).optional(),
  }),
]);

type Trigger = Extract<z.infer<typeof pagerDutyEvent>, { event_action: 'trigger' }>;

/** Each has woken someone, once. */
export interface Alert {
  /** The first opened it. The others are entries in its log. */
  readonly triggers: Trigger[];
  resolved: boolean;
}

export class LocalPagerDuty extends LocalService {
  private readonly services = new Map<string, Alert[]>();

  get url(): string {
    return `${this.origin}/v2/enqueue`;
  }

  addService(): { key: string; alerts: Alert[] } {
    const [key, alerts] = [randomBytes(16).toString('hex'), []];
    this.services.set(key, alerts);
    return { key, alerts };
  }

  protected senderOf({ body }: Received): string {
    return /"routing_key":"(.*?)"/.exec(body)?.[1] ?? '';
  }

  protected answer(request: Received): Answer {
    if (request.path !== '/v2/enqueue') return { status: 404 };
    if (Buffer.byteLength(request.body) > MAX_BYTES) return this.invalid('over 512 KB');
    const { data: event, error } = pagerDutyEvent.safeParse(JSON.parse(request.body));
    if (error) return this.invalid(z.prettifyError(error));
    const alerts = this.services.get(event.routing_key);
    if (!alerts) return { status: 400, body: 'Invalid routing key' };
    if (this.exceeds(request, EVENTS_A_MINUTE, 60_000)) return { status: 429 };
    const open = alerts.find(({ resolved, triggers }) => !resolved && triggers[0].dedup_key === event.dedup_key);
    if (event.event_action === 'trigger' && open) open.triggers.push(event);
    else if (event.event_action === 'trigger') alerts.push({ triggers: [event], resolved: false });
    else if (event.event_action === 'resolve' && open) open.resolved = true;
    const body = JSON.stringify({ status: 'success', message: 'Event processed', dedup_key: event.dedup_key });
    return { status: 202, body };
  }

  protected invalid(why: string): Answer {
    this.violations.push(why);
    const body = JSON.stringify({ status: 'invalid event', message: 'Event object is invalid', errors: [why] });
    return { status: 400, body };
  }
}
