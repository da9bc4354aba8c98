// The order of a page's parts, which every format for people shares.

import { shellCommand } from '../../wording/quoting';
import type { Command, Page } from '../page';

export interface LayoutItem {
  readonly text?: string;
  readonly command?: Command;
  readonly url?: string;
}

export function label({ kind, urgency }: Page): string {
  if (kind === 'closed') return 'CLOSED';
  return urgency === 'notice' ? 'NOTICE' : kind === 'updated' ? 'UPDATE' : 'PAGE';
}

export function sections(page: Page): { heading: string; items: readonly LayoutItem[] }[] {
  const texts = (lines: readonly string[]) => lines.map((text) => ({ text }));
  return [
    { heading: 'Impact', items: texts(page.impact) },
    { heading: 'Data', items: texts(page.data) },
    { heading: 'Cause', items: texts(page.cause) },
    { heading: 'Actions', items: texts(page.actions) },
    { heading: 'Next', items: page.next },
    { heading: 'Silence pages', items: page.silence ? [{ command: page.silence }] : [] },
    { heading: 'Pause automation', items: page.pause ? [{ command: page.pause }] : [] },
    { heading: 'Links', items: links(page) },
  ].filter(({ items }) => items.length > 0);
}

export function links({ links: { graph, dashboard, runbook }, figures, urgency }: Page): LayoutItem[] {
  return [
    ...(graph ? [{ text: 'Graph:', url: graph }] : []),
    { text: 'Dashboard:', url: dashboard },
    ...(runbook ? [{ text: 'Runbook:', url: runbook }] : []),
    ...(!runbook && figures && urgency === 'page'
      ? [{ text: `Runbook: "${figures.diagnosis}" in docs/diagnoses.md of the lagwarden package` }]
      : []),
  ];
}

/** A command has a line to itself, so that it can be copied whole. */
export function plainLines({ text, command, url }: LayoutItem): string[] {
  return [...(text ? [`${text}${url ? ` ${url}` : ''}`] : []), ...(command ? [`  ${shellCommand(command)}`] : [])];
}

/** Shortens the longest lines until the whole fits, since cutting the end would lose the commands and links. */
export function fitted<Text>(longest: number, render: (room: number) => Text, fits: (text: Text) => boolean): Text {
  for (let room = longest; ; room = Math.floor(room * 0.75)) {
    const text = render(room);
    if (fits(text) || room < 12) return text;
  }
}
