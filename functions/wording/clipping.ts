/** To at most `limit` UTF-16 units, never through a surrogate pair. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 3).replace(/\p{Surrogate}$/u, '')}...`;
}

/** Names that share a prefix differ at the end, and a sentence with a long name in it still needs its end. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const tail = text.slice(-Math.floor(limit / 3)).replace(/^\p{Surrogate}/u, '');
  return clip(text, limit - tail.length) + tail;
}
