// The manual's pages, and their parts.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../harness/cache';

const FENCED = /^( *)```(\w*)\n([\s\S]*?)^ *```$/gm;

/** Relative to the project. */
export const PAGES = [
  'README.md',
  ...readdirSync(join(PROJECT_ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export function read(file: string): string {
  return readFileSync(join(PROJECT_ROOT, file), 'utf8');
}

/** Without the indentation that a block has inside a list. */
export function codeBlocks(page: string): { language: string; code: string }[] {
  return [...read(page).matchAll(FENCED)].map(([, indent, language, code]) => ({
    language,
    code: code.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
}

export function prose(page: string): string {
  return read(page).replace(FENCED, '');
}

export function inlineCode(text: string): string[] {
  return [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code.replace(/\s+/g, ' '));
}

/** The text under each heading, up to the next of any level. */
export function sections(page: string): Map<string, string> {
  const parts = prose(page).split(/^#+ /m).slice(1);
  return new Map(parts.map((part) => [part.slice(0, part.indexOf('\n')), part.slice(part.indexOf('\n'))]));
}
