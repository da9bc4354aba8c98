/** FNV-1a. Enough to tell members apart, and to name an incident the same way on every run of one trace. */
export function hash(text: string, seed: number = 0x811c9dc5): number {
  let value = seed;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  return value >>> 0;
}
