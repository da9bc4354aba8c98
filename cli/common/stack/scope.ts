// Which cluster and group an operator means.

import { Option } from 'commander';
import { alternatives, nearest, show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import type { Requester } from '../../../functions/model/ledger';
import { ruleFor, watchingRules } from '../../../functions/model/matching';
import type { PauseScope } from '../../../functions/store/controls';
import type { Command } from '../terminal/command';
import { UsageError } from '../terminal/errors';
import { refuseIgnored } from './ignored';
import { type StackOptions, withStackOptions } from './options';

export interface ScopeOptions extends StackOptions {
  readonly cluster?: string;
  readonly group?: string;
}

export interface GroupOptions extends ScopeOptions {
  readonly group: string;
}

/** Adds the options that name the stack as well. */
export function withScopeOptions(command: Command, group: 'required' | 'optional' | 'glob'): Command {
  const required = group === 'required';
  return withStackOptions(
    command
      .addOption(
        new Option(
          '--group <id>',
          `the consumer group${{ required: ' (required)', optional: '', glob: ', or a glob in quotes' }[group]}`,
        ).makeOptionMandatory(required),
      )
      .option('--cluster <name>', 'the cluster (may be left out for a group when there is one cluster)'),
  );
}

export function clusterIn(config: Config, cluster: string | undefined): string {
  const names = Object.keys(config.clusters);
  const name = cluster ?? (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name)) return name;
  const problem = cluster === undefined ? 'There are several clusters' : `No cluster is named ${show(cluster)}`;
  throw new UsageError(`${problem}. Write --cluster ${alternatives(names)}.`);
}

/**
 * A group that no rule matches is most likely a slip, and a command for it would quietly do nothing. So would one for
 * a glob, unless Kafka is `known` to have a group with that very id.
 */
export function groupIn(config: Config, { cluster: given, group }: GroupOptions, known = false): Requester {
  const cluster = clusterIn(config, given);
  if (isGlob(group) && !known) {
    throw new UsageError(`--group is ${show(group)}, which is no group's id. This command takes no glob.`);
  }
  if (group !== '' && ruleFor(config, cluster, group)) return { cluster, group };
  refuseIgnored(config, { cluster, group });
  const matches = watchingRules(config, cluster).map((rule) => rule.match);
  const similar = nearest(group, matches);
  const hint = similar === undefined ? '' : ` The nearest rule is ${show(similar)}.`;
  throw new UsageError(`--group is ${show(group)}, which no rule for the cluster ${cluster} matches.${hint}`);
}

export function isGlob(group: string): boolean {
  return /[*?]/.test(group);
}

/** The options that name this scope again, for a command that we print. */
export function scopeArguments({ cluster, group }: PauseScope): string[] {
  return Object.entries({ cluster, group }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, value],
  );
}
