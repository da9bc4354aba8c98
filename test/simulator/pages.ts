// What the real pager makes of the rounds that an estate has played.

import type { Page } from '../../functions/notify/page';
import { MemoryTable } from '../../functions/store/memory-table';
import { pagerOn } from '../notify/pager-on';
import { deploymentWith } from '../reports/examples';
import type { Estate } from './estate';

/** Those that would wake someone, oldest first. `text` is all that a page says. */
export async function pagesOf(estate: Estate): Promise<(Page & { text: string })[]> {
  const [table, sent] = [new MemoryTable(), []];
  const deployment = deploymentWith();
  for (const round of estate.told) {
    const pager = pagerOn({ ...deployment, config: estate.configAt.get(round) }, table, async () => undefined);
    sent.push(...(await pager.tell(round, Date.now() + 60_000)).sent);
  }
  return sent
    .filter(({ urgency }) => urgency === 'page')
    .map((page) => {
      const steps = page.next.map(({ text, command = [] }) => [text, ...command].join(' '));
      return { ...page, text: [page.title, ...page.data, ...page.cause, ...page.actions, ...steps].join('\n') };
    });
}
