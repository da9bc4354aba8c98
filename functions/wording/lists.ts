import { count } from './figures';

/** "a, b, c and 4 more". `total` is for items that are themselves a sample. */
export function listed(items: readonly string[], limit = 3, total: number = items.length): string {
  const shown = items.slice(0, limit);
  return total > shown.length ? `${shown.join(', ')} and ${count(total - shown.length)} more` : shown.join(', ');
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
