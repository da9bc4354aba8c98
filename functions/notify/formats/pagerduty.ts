// A page as events of PagerDuty's Events API v2. The notifier adds the integration key.

import { dimensionValue } from '../../model/names';
import { clip } from '../../wording/clipping';
import { dedupKeyOf, keysResolvedBy, type Page } from '../page';
import { links, plainLines, sections } from './layout';

const MAX_SUMMARY = 1024;
const MAX_NAME = 255;

export function pagerDutyEvents(page: Page): object[] {
  const fitted = (key: string): string => dimensionValue(key, MAX_NAME);
  if (page.kind === 'closed')
    return keysResolvedBy(page).map((key) => ({ event_action: 'resolve', dedup_key: fitted(key) }));
  const details = sections(page).map(({ heading, items }) => [heading, items.flatMap(plainLines).join('\n')]);
  return [
    {
      event_action: 'trigger',
      dedup_key: fitted(dedupKeyOf(page)),
      client: 'Lagwarden',
      client_url: page.links.dashboard,
      payload: {
        summary: clip(page.title, MAX_SUMMARY),
        source: page.cluster ?? page.deployment,
        // Where a service takes its urgency from the severity, these two wake someone and the others do not.
        severity: page.figures?.severity === 2 ? 'critical' : 'error',
        timestamp: page.time,
        component: page.group && clip(page.group, MAX_NAME),
        class: page.figures?.diagnosis,
        custom_details: Object.fromEntries(details),
      },
      links: links(page).flatMap(({ text = '', url }) => (url ? [{ href: url, text: text.replace(/:$/, '') }] : [])),
    },
  ];
}
