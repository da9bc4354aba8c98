// Gives each page of an incident a dedup key of its own, since a paging tool wakes nobody for a key that is open.

import type { NotificationLog } from '../../store/notification-log';
import { dedupKeyOf, type Page } from '../page';
import { unpagedKey } from '../waking';
import type { Stage } from './stage';

export const dedupKeys: Stage = ({ log, memory, pages, labels }) => {
  const wakes = new Map([[log.memory.open, wakesOf(log)]]);
  const firsts = new Set<Page>();
  const keyed = pages.map((page): Page => {
    if (page.incident === undefined) return page;
    const before = wakes.get(page.incident) ?? 0;
    if (page.kind === 'closed') return resolving(page, before);
    if (page.urgency !== 'page') return page;
    // An incident is opened again on a channel that takes the place of another.
    const isFirst = page.kind === 'opened' || before === 0;
    if (isFirst) firsts.add(page);
    wakes.set(page.incident, isFirst ? Math.max(1, before) : before + 1);
    return { ...page, dedupKey: numbered(page, isFirst ? 1 : before + 1) };
  });
  return {
    pages: keyed,
    wakes: memory.open === undefined ? undefined : wakes.get(memory.open),
    labels: labels.map((each, index) => ({ ...each, first: firsts.has(pages[index] as Page) || undefined })),
  };
};

/** Earlier releases kept no count, and used one key. */
export function wakesOf({ memory: { open, told }, wakes }: NotificationLog): number {
  return wakes ?? (open === undefined || told.some(([key]) => key === unpagedKey(open)) ? 0 : 1);
}

export function resolving(close: Page, wakes: number): Page {
  return { ...close, resolves: Array.from({ length: wakes }, (_, index) => numbered(close, index + 1)) };
}

function numbered(page: Page, wake: number): string {
  return wake === 1 ? dedupKeyOf(page) : `${dedupKeyOf(page)} #${wake}`;
}
