// The page that `lagwarden doctor` asks for, to prove the way from an alarm to a person.

import { randomUUID } from 'node:crypto';
import type { Deployment } from '../../model/deployment';
import { format } from '../formats';
import type { Draft } from '../page';
import type { Publish } from '../publisher';
import { pageOf } from '../stages/render';

export interface TrialResult {
  readonly channel: string;
  /** Absent when SNS took the page. */
  readonly error?: string;
}

/** It is not queued for another try: whoever asked is waiting to hear that it failed. */
export function sendTrialPage(deployment: Deployment, publish: Publish, now: number): Promise<TrialResult[]> {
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
  return Promise.all(
    Object.entries(deployment.config.channels).map(([channel, settings]) =>
      publish(deployment.channelTopicArns[channel] ?? '', format(page, settings.format)).then(
        () => ({ channel }),
        (error: unknown) => ({ channel, error: String(error) }),
      ),
    ),
  );
}
