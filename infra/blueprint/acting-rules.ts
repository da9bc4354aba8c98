// What each rule that acts may do, in a line of text. Every setting is printed unless it is named here, so that
// a new one cannot widen a rule unseen.

import { createHash } from 'node:crypto';
import { MOVING_OFFSETS } from '../../functions/actions';
import type { Deferred } from '../../functions/config/deferred';
import { entriesOf } from '../../functions/config/match-lists';
import { writesOf } from '../../functions/config/writes';
import { formatDuration } from '../../functions/fields/quantities';
import type { Config, Rule } from '../../functions/model/config';
import { globMatches } from '../../functions/model/matching';
import { templateName } from '../../functions/model/names';
import { templateText } from '../../functions/model/template-syntax';

/** Of a template's 1 MB. A role with all its policies full takes about as much again. */
const MAX_CHARACTERS = 400_000;
const MAX_ID = 150;
/** The quotes, the colon and the indentation around a key and its text. */
const FRAME = 10;

/** The configuration as it was written, with a `Deferred` for each value that only the deploy knows. */
export interface WrittenSettings {
  readonly clusters: Readonly<Record<string, unknown>>;
  readonly groups: readonly unknown[];
}

type ShowDeferred = (deferred: Deferred) => string;

/** By a heading that names the rule or its cluster. The texts hold nothing that a template would replace. */
export function actingRules(config: Config, written: WrittenSettings, show: ShowDeferred): Map<string, string> {
  const lines = new Map<string, string>();
  const entries = entriesOf(written.groups);
  for (const [index, rule] of config.groups.entries()) {
    if (writesOf(rule).length === 0) continue;
    const { maxConcurrentActions } = config.clusters[rule.cluster] ?? {};
    const limits = settingsText({ maxConcurrentActions }, written.clusters[rule.cluster], show);
    lines.set(`Lagwarden ${config.name} cluster ${rule.cluster}`, templateText(limits.join('; ')));

    const { id, cluster, match, pattern, metrics, expectedGroups, notify, wake, runbook, ...settings } = rule;
    const { mode, target, offsetReset, actions, playbook, ...thresholds } = settings;
    const harshest = Object.fromEntries(MOVING_OFFSETS.map((type) => [type, undefined]));
    const given = written.groups[entries[index]?.rule ?? index];
    // What matters most comes first, in case the line is cut short.
    const parts = [
      ...settingsText({ mode, target, offsetReset }, given, show),
      ...settingsText({ ...harshest, ...actions }, child(given, 'actions'), show),
      ...settingsText({ playbook, ...thresholds }, given, show),
      ...exceptions(rule, config.groups.slice(0, index)),
    ];
    lines.set(`Lagwarden ${config.name} rule ${templateName(id, MAX_ID)}`, templateText(parts.join('; ')));
  }
  return shortened(lines);
}

function settingsText(settings: object, written: unknown, show: ShowDeferred): string[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    const name = typeof value === 'number' ? key.replace(/Ms$/, '') : key;
    const text = valueText(
      name === key || value === undefined ? value : formatDuration(value),
      child(written, name),
      show,
    );
    // An empty row of a playbook forbids something, but an empty playbook or list of topics says nothing.
    return value === undefined || text === '{}' || (text === '[]' && key === 'topics') ? [] : [`${name}: ${text}`];
  });
}

function valueText(value: unknown, written: unknown, show: ShowDeferred): string {
  if (isDeferred(written)) return show(written);
  if (Array.isArray(value)) {
    const items = Array.isArray(written) && written.some(isDeferred) ? written : value;
    return `[${items.map((item) => valueText(item, item, show)).join(', ')}]`;
  }
  if (typeof value !== 'object' || value === null) {
    return typeof value !== 'string' || /^[\w./:-]+$/.test(value) ? String(value) : `'${value.replaceAll("'", "''")}'`;
  }
  // A target is written under its type. Its cluster's name stands for its connection.
  const { type, connection, ...settings } = value as { type?: string; connection?: object };
  const text = `{${settingsText(settings, type ? child(written, type) : written, show).join(', ')}}`;
  return type ? `${type} ${text}` : text;
}

function child(written: unknown, key: string): unknown {
  return (written as Record<string, unknown> | null | undefined)?.[key];
}

function isDeferred(written: unknown): written is Deferred {
  return typeof child(written, '$deferred') === 'number';
}

/** Taking away an earlier rule hands its groups to this one. */
function exceptions(rule: Rule, earlier: readonly Rule[]): string[] {
  if (!rule.pattern) return [];
  const matches = earlier
    .filter(({ cluster, pattern, match }) => {
      if (cluster !== rule.cluster) return false;
      return pattern ? mayOverlap(match, rule.match) : globMatches(rule.match, match);
    })
    .map(({ match }) => valueText(match.slice(0, MAX_ID), undefined, String));
  return matches.length > 0 ? [`except: [${matches.sort().join(', ')}]`] : [];
}

/** Goes by the text before their first wildcards. */
function mayOverlap(glob: string, other: string): boolean {
  const length = Math.min(glob.search(/[*?]/), other.search(/[*?]/));
  return glob.slice(0, length) === other.slice(0, length);
}

/** Cuts the longest lines to one length, until all fit. A hash of what was cut still shows that it has changed. */
function shortened(lines: Map<string, string>): Map<string, string> {
  const size = (text: string): number => JSON.stringify(text).length;
  let room = [...lines.keys()].reduce((left, heading) => left - size(heading) - FRAME, MAX_CHARACTERS);
  let waiting = lines.size;
  for (const [heading, text] of [...lines].sort(([, a], [, b]) => a.length - b.length)) {
    const share = Math.floor(room / waiting--);
    if (size(text) > share) {
      const hash = createHash('sha256').update(text).digest('hex').slice(0, 12);
      const ending = ` ... (cut short, ${hash}; see lagwarden check --json)`;
      const escapes = size(text.slice(0, share)) - Math.min(share, text.length);
      lines.set(heading, text.slice(0, Math.max(0, share - escapes - ending.length)) + ending);
    }
    room -= size(lines.get(heading) ?? '');
  }
  return lines;
}
