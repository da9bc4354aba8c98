// What holds a group's pages back: a silence, or one of its rule's schedules.

import type { Rule } from '../model/config';
import { holding } from '../model/schedule';
import { covers, type Silence } from '../store/controls';
import type { News, Subject } from '../store/notification-log';

/** Without a silence, it is a schedule. */
export interface Hold {
  readonly silence?: Silence;
}

export function holdOn(
  subject: Subject,
  rule: Rule | undefined,
  silences: readonly Silence[],
  now: number,
): Hold | undefined {
  const covering = silences.filter((each) => each.until > now && covers(each, subject));
  const silence = covering.find(({ dataAtRisk }) => dataAtRisk) ?? covering.sort((a, b) => b.until - a.until)[0];
  return silence ? { silence } : holding(rule?.schedules, 'pages', now) && {};
}

/** Nobody who plans maintenance expects Lagwarden to leave their service stopped, so nothing holds that back. */
export function getsThrough({ news }: { readonly news?: News }, hold: Hold | undefined): boolean {
  if (!hold || news === 'stopped') return true;
  return (news === 'at-risk' || news === 'lost') && !hold.silence?.dataAtRisk;
}

/** In a group's memory while an incident has a page to come when its hold ends. */
export function heldKey(incident: string): string {
  return `${incident}:held`;
}
