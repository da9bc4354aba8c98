import pLimit from 'p-limit';

/** Calls to the table or to a channel that one job has under way. */
const AT_ONCE = 8;

/** The results are in the order of the items. */
export function mapAtOnce<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(AT_ONCE);
  return Promise.all(items.map((item) => limit(work, item)));
}
