import { printable } from '../../../functions/wording/quoting';

const TICK_MS = 1000;
/** In a log, where a line cannot be redrawn. */
const TICKS_BETWEEN_LINES = 15;
const ERASE_LINE = '\r\x1b[K';

/** Says on stderr what is being waited for, once it has taken a second. `work` may change the words. */
export async function withProgress<T>(
  doing: string,
  work: (update: (doing: string) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  const redraws = stderr.isTTY && process.env.TERM !== 'dumb';
  let [words, shown, ticks] = [doing, '', 0];
  const timer = setInterval(() => {
    ticks++;
    const line = `${printable(words)} (${ticks} s)`;
    if (redraws) stderr.write(ERASE_LINE + line.slice(0, (stderr.columns || 80) - 1));
    else if (words !== shown || ticks % TICKS_BETWEEN_LINES === 0) stderr.write(`${line}\n`);
    shown = words;
  }, TICK_MS);
  try {
    return await work((next) => {
      words = next;
    });
  } finally {
    clearInterval(timer);
    if (redraws && ticks > 0) stderr.write(ERASE_LINE);
  }
}
