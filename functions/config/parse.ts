import type * as z from 'zod';
import { ConfigError, type KeyPath, MAX_PROBLEMS, type Problem } from '../fields/problems';
import { withDerived } from '../fields/settings';
import type { Config, Rule } from '../model/config';
import { conflicts } from './conflicts';
import { entriesOf, isPattern } from './match-lists';
import { Origins } from './origins';
import { configSchema, MAX_RULES, type Written } from './schema';

export interface Parsed {
  readonly config: Config;
  /** They take paths into `config`. */
  readonly origins: Origins;
}

/** Throws a `ConfigError` that lists all that is wrong. */
export function parseConfig(input: unknown): Config {
  return parseWithOrigins(input, new Origins()).config;
}

/** `merged` says where the parts of `input` were written. */
export function parseWithOrigins(input: unknown, merged: Origins): Parsed {
  const { groups, ...settings } = merged.locating(() => checked(input));
  const entries = entriesOf(groups);
  const origins = merged.expanded(entries);
  return origins.locating(() => {
    if (entries.length > MAX_RULES) {
      const message = `has ${entries.length} matches, and the limit is ${MAX_RULES}. Cover several groups with one glob.`;
      throw new ConfigError([{ path: ['groups'], message }]);
    }
    const written = { ...settings, groups: entries.map(({ rule, match }) => ({ ...groups[rule], match })) } as Written;
    // Through JSON, so that a key which was left out is absent, just as the functions will find it.
    const config: Config = JSON.parse(JSON.stringify(resolved(written)));
    const problems: Problem[] = [];
    for (const problem of conflicts(config, written, origins)) if (problems.push(problem) > MAX_PROBLEMS) break;
    if (problems.length > 0) throw new ConfigError(problems);
    return { config, origins };
  });
}

function checked(input: unknown): Written {
  const written = configSchema().safeParse(input);
  if (written.success) return written.data;
  throw new ConfigError(written.error.issues.flatMap((issue) => problemsOf(issue, [])));
}

function resolved(given: Written): Config {
  const { name, metricNamespace, sampleEveryMs, watchdog, vpc, logRetentionDays, ...written } = given;
  const entries = Object.entries(withDerived(written.clusters, { sampleEveryMs }));
  const clusters = Object.fromEntries(entries.map(([name, cluster]) => [name, { name, ...cluster }]));
  const groups = written.groups.map(({ cluster = entries[0]?.[0] ?? '', ...rule }): Rule => {
    const context = { windowMs: rule.windowMs, sampleEveryMs: clusters[cluster]?.sampleEveryMs ?? sampleEveryMs };
    const { match: single, ...settings } = withDerived(rule, context);
    const match = single as string;
    const chosen = typeof rule.maxTimeLagMs === 'number' && { maxTimeLagWritten: true as const };
    const whole = { id: `${cluster}/${match}`, cluster, match, pattern: isPattern(match), ...settings, ...chosen };
    return rule.ignore ? disarmed(whole) : whole;
  });
  const channels = withDerived(written.channels, {});
  const others = withDerived(
    { watchdog, vpc, prometheus: written.prometheus },
    { defaultEmails: channels.default?.emails },
  );
  return { name, metricNamespace, clusters, groups, channels, ...others, logRetentionDays };
}

/** One line switches a rule off, and taking it out switches it on again. Meanwhile nothing may derive a grant from it. */
function disarmed(rule: Rule): Rule {
  const acting = {
    mode: rule.mode !== 'observe',
    target: rule.target,
    actions: Object.values(rule.actions).some(Boolean),
  };
  const unusedKeys = Object.entries(acting).flatMap(([key, written]) => (written ? [key] : []));
  return { ...rule, mode: 'observe', target: undefined, actions: {}, playbook: {}, topics: [], notify: [], unusedKeys };
}

export function problemsOf(issue: z.core.$ZodIssue, parent: KeyPath): Problem[] {
  const path = [...parent, ...(issue.path as KeyPath)];
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.message.split('\n').map((message, index) => ({ path: [...path, issue.keys[index] ?? ''], message }));
    case 'invalid_union':
      // The only unions are a flag or a mapping, and the mapping's complaint covers both.
      return (issue.errors.at(-1) ?? []).flatMap((inner) => problemsOf(inner, path));
    default:
      return [{ path, message: issue.message }];
  }
}
