// A page as a message for Slack's incoming webhooks.
//
// Slack's markup has no escape, so sentences, which hold users' names, go in `plain_text`. Only headings, commands and
// links are markup.

import { clipMiddle } from '../../wording/clipping';
import type { Page } from '../page';
import { pasteable } from './chat';
import { fitted, type LayoutItem, label, sections } from './layout';

const MAX_HEADER = 150;
const MAX_SECTION = 3000;
const MAX_BLOCKS = 50;
/** Slack gives no limit for all the blocks together, and answers `msg_blocks_too_long` from some 13,000 characters. */
const MAX_MESSAGE = 12_000;

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

type Text =
  | { readonly type: 'plain_text'; readonly text: string; readonly emoji: false }
  | { readonly type: 'mrkdwn'; readonly text: string; readonly verbatim: true };

export function slackMessage(page: Page): object {
  const title = `${label(page)}: ${page.title}`;
  const header = { type: 'header', text: plain(escaped(title, MAX_HEADER)) };
  const body = (room: number): Text[] =>
    sections(page).flatMap(({ heading, items }) =>
      joined([markup(`*${heading}*`), ...items.flatMap((item) => texts(item, room))]),
    );
  const fits = (parts: Text[]): boolean => parts.length < MAX_BLOCKS && JSON.stringify(parts).length <= MAX_MESSAGE;
  const parts = fitted(MAX_SECTION, body, fits).slice(0, MAX_BLOCKS - 1);
  return {
    // What a phone shows.
    text: escaped(title, MAX_SECTION),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [header, ...parts.map((text) => ({ type: 'section', text }))],
  };
}

/** A command or a link is whole or absent. Both get several lines' room. */
function texts({ text = '', command, url }: LayoutItem, room: number): Text[] {
  const whole = (part: string): Text =>
    markup(part.length <= Math.min(room * 6, MAX_SECTION) ? part : '(too long for Slack)');
  // The text beside a link is never a user's.
  if (url) return [whole(`<${escaped(url.replace(/[|<>\s]/g, encodeURIComponent))}|${text.replace(/:$/, '')}>`)];
  return [
    ...(text ? [plain(escaped(`• ${text}`, room))] : []),
    ...(command ? [whole(`\`\`\`${pasteable(command)}\`\`\``)] : []),
  ];
}

/** Neighbours of one type share a block while they fit. */
function joined(lines: readonly Text[]): Text[] {
  const blocks: Text[] = [];
  for (const line of lines) {
    const last = blocks.at(-1);
    const text = `${last?.text}\n${line.text}`;
    if (last?.type === line.type && text.length <= MAX_SECTION) blocks.splice(-1, 1, { ...last, text });
    else blocks.push(line);
  }
  return blocks;
}

/** Entities also disarm mentions such as `<!channel>`. A limit counts them, and must not cut through one. */
function escaped(text: string, limit = Number.MAX_SAFE_INTEGER): string {
  const within = (room: number): string => clipMiddle(text, room).replace(/[&<>]/g, (sign) => ENTITIES[sign] ?? sign);
  return fitted(limit, within, ({ length }) => length <= limit);
}

function plain(text: string): Text {
  return { type: 'plain_text', text, emoji: false };
}

/** `verbatim` keeps Slack from making links and mentions of bare words. */
function markup(text: string): Text {
  return { type: 'mrkdwn', text, verbatim: true };
}
