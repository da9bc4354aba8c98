// Group, topic and member names are chosen by whoever can reach the cluster. These keep them text.

/** Controls (escape sequences, line breaks), the marks that reverse the direction of text, and broken surrogates. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const NAMED_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** One line that shows what it holds: a line break reads `\n`, and an escape character `\u001b`. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (letter) => NAMED_ESCAPES[letter] ?? `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** One argument for sh, bash or zsh. Unprintable characters need `$'...'`, which plain sh may lack. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-][\w@%+:,./=-]*$/.test(text)) return text;
  if (printable(text) === text) return `'${text.replaceAll("'", "'\\''")}'`;
  const bytes = (letter: string): string => Buffer.from(letter).toString('hex').replace(/../g, '\\x$&');
  return `$'${text.replace(/['\\!]/g, bytes).replace(UNPRINTABLE, bytes)}'`;
}

/** A command to paste. */
export function shellCommand(words: readonly string[]): string {
  return words.map(shellWord).join(' ');
}
