import type { Diagnosis } from '../model/config';
import { dimensionValue } from '../model/names';
import type { Ending, Severity } from '../model/status';

/** The program and its arguments, unquoted. Each format quotes them in its own way. */
export type Command = readonly string[];

export interface PageStep {
  readonly text: string;
  readonly command?: Command;
}

/**
 * One message, before it is given a format. The `json` format is this very value, so it is public:
 * docs/page.schema.json describes each field.
 */
export interface Page {
  readonly version: 1;
  readonly id: string;
  readonly thread: string;
  readonly time: string;
  readonly kind: 'opened' | 'updated' | 'closed' | 'event';
  readonly urgency: 'page' | 'notice';
  readonly deployment: string;
  readonly cluster?: string;
  readonly group?: string;
  readonly incident?: string;
  readonly outage?: {
    readonly id: string;
    /** Those that this message is about. */
    readonly groups: readonly { readonly cluster: string; readonly group: string; readonly incident: string }[];
    /** Counts of incidents. */
    readonly total: number;
    readonly open: number;
  };
  /** Read it with `dedupKeyOf`. */
  readonly dedupKey?: string;
  /** Read it with `keysResolvedBy`. */
  readonly resolves?: readonly string[];
  readonly ending?: Ending;
  readonly figures?: {
    readonly diagnosis: Diagnosis;
    readonly severity: Severity;
    readonly lag: string | null;
    readonly timeLagSeconds: number | null;
    readonly secondsToLoss: number | null;
  };
  readonly title: string;
  readonly impact: readonly string[];
  readonly data: readonly string[];
  readonly cause: readonly string[];
  readonly actions: readonly string[];
  readonly next: readonly PageStep[];
  readonly silence?: Command;
  readonly pause?: Command;
  readonly links: { readonly dashboard: string; readonly graph?: string; readonly runbook?: string };
}

/** A page's own words: users' text is still as it came, at any length. */
export type Draft = Omit<Page, 'version' | 'id' | 'thread' | 'time' | 'deployment' | 'title' | 'links'> & {
  readonly headline: string;
};

/** The alert that it opens in a paging tool, or adds to. A key that is already open there wakes nobody. */
export function dedupKeyOf({ dedupKey, deployment, cluster, group, thread }: Page): string {
  const name = [deployment, cluster, group].filter((part) => part !== undefined).join('/');
  return dedupKey ?? `${dimensionValue(name, 160)} ${dimensionValue(thread, 80)}`;
}

/** The alerts that a close ends. */
export function keysResolvedBy(page: Page): readonly string[] {
  return page.resolves ?? [dedupKeyOf(page)];
}

/** What SNS is given. */
export interface Message {
  readonly subject: string;
  readonly body: string;
}
