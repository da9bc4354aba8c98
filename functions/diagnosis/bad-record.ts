// Whether a stall points to a record, and not to something that the consumers depend on.

import type { Diagnosis } from '../model/config';
import type { GroupStatus } from '../model/status';
import { isHeldBack } from './condition';
import { reachOf } from './rules/stall';
import type { View } from './view';

/**
 * One partition must stand still, and no other. Partitions that are merely idle prove nothing, since a database that
 * is down stops only those with records to process. So another must have been committed clearly later.
 */
export function badRecordIn(view: View, cause: Diagnosis): GroupStatus['badRecord'] {
  const [row, ...others] = view.still;
  if (!row || others.length > 0 || (cause !== 'stuck-partition' && cause !== 'crash-loop')) return undefined;
  const { topic, partition, committed, owner, log, movedAt } = row;
  if (committed === undefined || committed < log.offsets.start || committed >= log.offsets.stable) return undefined;
  // A partition that no member holds is not being read at all. In a crash loop its holder has often just died.
  if (isHeldBack(row) || (!owner && cause !== 'crash-loop') || reachOf(view).alive.length === 0) return undefined;
  return { topic, partition, offset: committed, since: movedAt };
}
