// An ignored group has no status, and must not be taken for a misspelt one.

import { show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import type { Requester } from '../../../functions/model/ledger';
import { ignoredBy } from '../../../functions/model/matching';
import { UsageError } from '../terminal/errors';

/** Undefined for a group that is not ignored. */
export function whyIgnored(config: Config, { cluster, group }: Requester): string | undefined {
  const rule = ignoredBy(config, cluster, group);
  return rule && `${show(group)} is ignored: the rule ${show(rule.match)} of the cluster ${cluster} has ignore: true.`;
}

export function refuseIgnored(config: Config, who: Requester): void {
  const why = whyIgnored(config, who);
  if (why) throw new UsageError(why);
}
