import { randomUUID } from 'node:crypto';
import { Pager } from '../../functions/notify/pager';

/** The real pager, on the real clock. */
export function pagerOn(deployment, table, publish, stages?) {
  return new Pager({ deployment, table, publish, now: () => Date.now(), newId: randomUUID }, stages);
}
