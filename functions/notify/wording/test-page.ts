// The page that `lagwarden doctor` asks for, to prove the way from an alarm to a person.

import { randomUUID } from 'node:crypto';
import { secretOf } from '../../model/channels';
import type { Channel } from '../../model/config';
import type { Deployment } from '../../model/deployment';
import type { Draft } from '../page';
import type { Publish } from '../publisher';
import { publishPage, tellNotifier } from '../send';
import { pageOf } from '../stages/render';

export interface TrialResult {
  readonly channel: string;
  /** PagerDuty or Slack. Absent for a topic. */
  readonly service?: string;
  /** The page's id, when it has gone to the notifier, which has yet to answer. */
  readonly queued?: string;
  /** Absent when the page was taken. */
  readonly error?: string;
}

/** It is not queued for another try: whoever asked is waiting to hear that it failed. */
export function sendTrialPage(
  deployment: Deployment,
  publish: Publish,
  now: number,
  only?: string,
): Promise<TrialResult[]> {
  const draft: Draft = {
    kind: 'event',
    urgency: 'page',
    headline: 'test page, nothing is wrong',
    impact: ['Someone ran lagwarden doctor to see that pages reach you.'],
    data: [],
    cause: [],
    actions: [],
    next: [{ text: 'Tell them that this arrived. If it opened an incident in your paging tool, resolve it.' }],
  };
  const page = pageOf(draft, { deployment, now, newId: randomUUID });
  const send = async (channel: string, settings: Channel): Promise<TrialResult> => {
    if (secretOf(settings)) {
      await tellNotifier(deployment, publish, { channel, trial: page });
      return { channel, queued: page.id };
    }
    await publishPage(deployment, publish, channel, page);
    return { channel };
  };
  return Promise.all(
    Object.entries(deployment.config.channels)
      .filter(([channel]) => only === undefined || channel === only)
      .map(([channel, settings]) => send(channel, settings).catch((error) => ({ channel, error: String(error) }))),
  );
}
