import type * as z from 'zod';
import { ConfigError, type KeyPath, MAX_PROBLEMS, type Problem } from '../fields/problems';
import { withDerived } from '../fields/settings';
import type { Config, Rule } from '../model/config';
import { conflicts } from './conflicts';
import { configSchema, type Written } from './schema';

/** Throws a `ConfigError` that lists all that is wrong. */
export function parseConfig(input: unknown): Config {
  const written = configSchema().safeParse(input);
  if (!written.success) throw new ConfigError(written.error.issues.flatMap((issue) => problemsOf(issue, [])));
  // Through JSON, so that a key which was left out is absent, just as the functions will find it.
  const config: Config = JSON.parse(JSON.stringify(resolved(written.data)));
  const problems: Problem[] = [];
  for (const problem of conflicts(config, written.data)) if (problems.push(problem) > MAX_PROBLEMS) break;
  if (problems.length > 0) throw new ConfigError(problems);
  return config;
}

function resolved(given: Written): Config {
  const { name, metricNamespace, sampleEveryMs, watchdog, vpc, logRetentionDays, ...written } = given;
  const entries = Object.entries(withDerived(written.clusters, { sampleEveryMs }));
  const clusters = Object.fromEntries(entries.map(([name, cluster]) => [name, { name, ...cluster }]));
  const groups = written.groups.map(({ cluster = entries[0]?.[0] ?? '', ...rule }): Rule => {
    const context = { windowMs: rule.windowMs, sampleEveryMs: clusters[cluster]?.sampleEveryMs ?? sampleEveryMs };
    const { match, ...settings } = withDerived(rule, context);
    const chosen = typeof rule.maxTimeLagMs === 'number' && { maxTimeLagWritten: true as const };
    const whole = { id: `${cluster}/${match}`, cluster, match, pattern: /[*?]/.test(match), ...settings, ...chosen };
    return rule.ignore ? disarmed(whole) : whole;
  });
  const channels = withDerived(written.channels, {});
  const others = withDerived({ watchdog, vpc }, { defaultEmails: channels.default?.emails });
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
