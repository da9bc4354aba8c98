// The `prometheus` section: its keys, and what is wrong or doubtful in it.

import * as z from 'zod';
import { choice, derived, type Field, id, named, optional, required, section, setting } from '../fields';
import { type Problem, spelling } from '../fields/problems';
import { formatDuration } from '../fields/quantities';
import type { Config } from '../model/config';
import { LOOKBACK_MS, type PrometheusConfig, SERIES_LEVELS, workspaceIn } from '../model/prometheus';

/** Grafana Mimir refuses a series with more than 30 labels, and up to six are Lagwarden's. */
const MAX_LABELS = 24;
const OWN_LABELS = ['consumergroup', 'topic', 'partition', 'diagnosis', 'shard'];
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function prometheusField(): Field<PrometheusConfig> {
  const secret = required(id.secret, 'A secret with `username` and `password`, or with a bearer `token`.');
  const fix = 'Write sigv4, or { secret: NAME }.';
  // Any other text is likely a token, which the usual message would quote.
  const hideToken = (value: unknown, context: z.core.$RefinementCtx): unknown => {
    if (typeof value === 'string' && spelling(value) !== 'sigv4')
      context.issues.push({ code: 'custom', input: undefined, message: `is text, which is not shown here. ${fix}` });
    return value;
  };
  const auth = z.preprocess(hideToken, z.union([choice(['sigv4']), section({ secret }, fix)]));
  return section<PrometheusConfig>({
    url: required(urlField(), "The receiver's remote-write URL."),
    auth: optional(auth, '`sigv4` for Amazon Managed Service for Prometheus, or a mapping with `secret`.', 'no login'),
    series: setting(
      choice(SERIES_LEVELS),
      "`partitions` sends each partition's lag and offsets. `totals` sends only their sums for each topic.",
      'partitions',
    ),
    labels: derived(
      named(id.anyText, 'Write a mapping of label names to values.'),
      'Labels for every series.',
      'only `job` and `instance`',
      () => ({}),
    ),
  });
}

/** A login is refused before anything else is, since other messages quote the value. */
function urlField(): Field<string> {
  const check = (value: unknown, context: z.core.$RefinementCtx): unknown => {
    const refuse = (message: string) => context.issues.push({ code: 'custom', input: undefined, message });
    if (typeof value !== 'string') return value;
    if (/^([^/]*\/\/)?[^/]*@/.test(value))
      refuse('holds a login. Put that in a secret, and write auth: { secret: NAME }.');
    else if (/^\s*https?:\/\//i.test(value) && !URL.canParse(value)) refuse('has no usable host and port.');
    return value;
  };
  return z.preprocess(check, id.url);
}

export function* prometheusConflicts({ prometheus, clusters }: Config): Generator<Problem> {
  const names = Object.keys(prometheus?.labels ?? {});
  const path = ['prometheus', 'labels'];
  if (names.length > MAX_LABELS) yield { path, message: `has ${names.length} labels, and the limit is ${MAX_LABELS}.` };
  for (const name of names) {
    const message =
      (!/^[A-Za-z]\w*$/.test(name) && 'is not a label name. Start with a letter, and use letters, digits and "_".') ||
      (OWN_LABELS.includes(name) && 'is a label that Lagwarden sets. Choose another name.') ||
      (name === 'instance' &&
        Object.keys(clusters).length > 1 &&
        "holds each cluster's name, and keeps the clusters' series apart. Choose another name.");
    if (message) yield { path: [...path, name], message };
  }
}

export function* prometheusWarnings({ prometheus, clusters }: Config): Generator<Problem> {
  if (!prometheus) return;
  const { url, auth } = prometheus;
  const [{ protocol, hostname, pathname }, workspace] = [new URL(url), workspaceIn(url)];
  const about = (key: string, message: string): Problem => ({ path: ['prometheus', key], message });
  if (auth === 'sigv4' && !workspace.id) {
    yield about('url', 'names no workspace (/workspaces/ID/api/v1/remote_write), so aps:RemoteWrite is not granted.');
  } else if (workspace.region && !pathname.endsWith('/api/v1/remote_write')) {
    yield about('url', 'does not end in /api/v1/remote_write, where a workspace takes writes.');
  }
  if (workspace.region && auth !== 'sigv4') yield about('auth', 'is not sigv4, which a workspace needs.');
  if (auth && protocol === 'http:' && !LOOPBACK.test(hostname)) {
    yield about('url', 'is not https, so the login crosses the network unencrypted.');
  }
  for (const { name, sampleEveryMs } of Object.values(clusters)) {
    if (sampleEveryMs < LOOKBACK_MS) continue;
    const message = `is sampled every ${formatDuration(sampleEveryMs)}, and Prometheus shows a value for only ${formatDuration(LOOKBACK_MS)}. Its series will have gaps.`;
    yield { path: ['clusters', name], message };
  }
}
