import type { Diagnosis } from '../model/config';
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
  readonly pause?: Command;
  readonly links: { readonly dashboard: string; readonly graph?: string; readonly runbook?: string };
}

/** A page's own words: users' text is still as it came, at any length. */
export type Draft = Omit<Page, 'version' | 'id' | 'thread' | 'time' | 'deployment' | 'title' | 'links'> & {
  readonly headline: string;
};

/** What SNS is given. */
export interface Message {
  readonly subject: string;
  readonly body: string;
}
