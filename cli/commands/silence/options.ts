// What `silence` and `unsilence` are told to cover.

import { type StackOptions, withStackOptions } from '../../common/stack/options';
import type { Command } from '../../common/terminal/command';
import { UsageError } from '../../common/terminal/errors';

export interface SilenceScopeOptions extends StackOptions {
  readonly cluster?: string;
  readonly group?: readonly string[];
}

export function withSilenceScope(command: Command): Command {
  const collect = (group: string, earlier: readonly string[] = []): string[] => [...new Set([...earlier, group])];
  return withStackOptions(
    command
      .option('--group <id>', 'a consumer group or a quoted glob; may be repeated', collect)
      .option('--cluster <name>', 'the cluster (may be left out for a group when there is one cluster)'),
  );
}

/** A whole cluster is the one group `undefined`. A forgotten option must not silence every team. */
export function groupsIn({ cluster, group }: SilenceScopeOptions): readonly (string | undefined)[] {
  if (cluster === undefined && group === undefined)
    throw new UsageError('Name the groups with --group, or a whole cluster with --cluster.');
  return group ?? [undefined];
}
