// Amazon Q Developer's custom notification, which it posts to Slack and Teams.
//
// The two read different markup and share no way to escape it, but both leave a code span alone. So any word that
// could be markup, a link or a mention goes into one, and what is still live there is spelled as an escape.

import { clip, clipMiddle } from '../../wording/clipping';
import { shellCommand } from '../../wording/quoting';
import type { Command, Page } from '../page';
import { fitted, type LayoutItem, label, sections } from './layout';

const MAX_TITLE = 250;
const MAX_DESCRIPTION = 8000;

/** Letters, digits and the punctuation of our own sentences. A dot between letters would become a link. */
const PLAIN_WORD = /^[("]*(?:[\p{L}\p{N}%'=/-]|(?<=\p{N})[.,:](?=\p{N}))*[)".,;:?]*$/u;
/** Slack acts on angle brackets and entities even in code, Amazon Q on mentions, and a backtick ends the span. */
const LIVE_IN_CODE = /[`<>&@]/g;

export function chatNotification(page: Page): object {
  const title = within(MAX_TITLE, (room) => `${label(page)}: ${prose(page.title, room)}`);
  return {
    version: '1.0',
    source: 'custom',
    id: page.id,
    content: {
      textType: 'client-markdown',
      title,
      description: within(MAX_DESCRIPTION, (room) => description(page, room)),
    },
    metadata: { threadId: page.thread, summary: title },
  };
}

function within(limit: number, render: (room: number) => string): string {
  return clip(
    fitted(limit, render, ({ length }) => length <= limit),
    limit,
  );
}

function description(page: Page, room: number): string {
  return sections(page)
    .map(({ heading, items }) => [`*${heading}*`, ...items.flatMap((item) => lines(item, room))].join('\n'))
    .join('\n\n');
}

/** A command or a link is whole or absent. Both get several lines' room. */
function lines({ text, command, url }: LayoutItem, room: number): string[] {
  const whole = (part: string) => (part.length <= room * 6 ? part : '(too long for chat)');
  return [
    ...(text ? [`• ${prose(text, room)}${url ? ` ${whole(url.replace(/[`<>*\s]/g, percentEncoded))}` : ''}`] : []),
    ...(command ? [whole(`\`${pasteable(command)}\``)] : []),
  ];
}

function prose(text: string, room: number): string {
  return clipMiddle(text, room).replace(/\S+/g, (word) => {
    if (PLAIN_WORD.test(word)) return word;
    const [, inner = word, stop = ''] = /^(.+?)([.,;:]?)$/su.exec(word) ?? [];
    return `\`${inner.replace(LIVE_IN_CODE, hexEscape)}\`${stop}`;
  });
}

/** The shell joins adjacent quoted parts into one word, so each live character can be spelled apart as $'\x3c'. */
export function pasteable(command: Command): string {
  const spelled = (word: string) =>
    word
      .split(/([`<>&@])/)
      .map((part, index) => (index % 2 === 1 ? `$'${hexEscape(part)}'` : part && shellCommand([part])))
      .join('');
  return command.map((word) => spelled(word) || "''").join(' ');
}

function hexEscape(letter: string): string {
  return `\\x${letter.charCodeAt(0).toString(16)}`;
}

function percentEncoded(letter: string): string {
  return letter === '*' ? '%2A' : encodeURIComponent(letter);
}
