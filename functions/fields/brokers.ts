import { ParseError } from './quantities';

const DEFAULT_PORT = 9092;

/** `host:port`, also from a bare host or a listener such as `SASL_SSL://host:port`. Throws `Unreadable`. */
export function parseBroker(text: string): string {
  const parts = /^(?:\w+:\/\/)?([\w.-]{1,253}|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?$/i.exec(text.trim());
  if (!parts?.[1] || /^\d+$/.test(parts[1])) throw new ParseError('is not a host and a port');
  const port = Number(parts[2] ?? DEFAULT_PORT);
  if (port < 1 || port > 65_535) throw new ParseError('has a port outside 1 to 65535');
  return `${parts[1].toLowerCase()}:${port}`;
}

/** The items of `a,b`, `a, b`, `a;b` or one a line. */
export function splitList(text: string): string[] {
  return text.split(/[\s,;]+/).filter((item) => item !== '');
}
