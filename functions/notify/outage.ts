// Which incidents on a channel make one outage, and which news of it wakes someone again.

import { GROUPING } from '../diagnosis/thresholds';
import { MINUTE } from '../model/time';
import type { Labels, News, Outage, Trait } from '../store/notification-log';
import { clipMiddle } from '../wording/clipping';
import type { Page } from './page';

// An item of the table holds 400 KB, and a channel's holds all its outages.
const MAX_TRAITS = 20;
const MAX_NAMES = 50;
const MAX_NAME = 80;

/** A group's message, on its way to a channel with grouping. */
export interface Labelled {
  readonly page: Page;
  readonly labels: Labels;
}

export function outageFrom({ page, labels: { beganAt = 0 } }: Labelled, now: number): Outage {
  const empty = { open: [], total: 0, toldOpen: 0, names: [], traits: [], endings: {}, woke: {}, keys: [] };
  return { id: page.thread, openedAt: now, joinedAt: now, began: [beganAt, beganAt], ...empty };
}

/**
 * A group that joins wakes nobody, so the less it shares, the sooner it must come. An outage with no key has not been
 * paged yet, and takes every group that is paged at the same moment.
 */
export function belongsTo(outage: Outage, { beganAt = 0, traits = [], news }: Labels, now: number): boolean {
  const { open, total, began, openedAt, joinedAt, woke, keys } = outage;
  if (open.length === 0 || !takesMore(outage, now)) return false;
  if (keys.length === 0) return true;
  const shares = (kind: Trait[0]): boolean =>
    traits.some((trait) => trait[0] === kind && outage.traits.some(([known]) => isSame(known, trait)));
  const apartMs = GROUPING.sameStartMinutes * MINUTE;
  const sameStart = beganAt >= began[0] - apartMs && beganAt <= began[1] + apartMs;
  const sinceMinutes = (now - joinedAt) / MINUTE;
  const many = total >= GROUPING.manyGroups;
  // Once most groups have recovered, people take the outage to be over.
  if (open.length < total * GROUPING.openShare) return false;
  if (sinceMinutes <= GROUPING.nearMinutes) {
    const alike = news?.includes('fault') === (woke.fault !== undefined);
    // Among a few groups, a like diagnosis alone may be chance.
    return shares('topic') || shares('target') || (sameStart && (alike || many)) || (many && shares('cause'));
  }
  const sameCause = shares('cause') && (shares('topic') || sinceMinutes <= GROUPING.sameCauseMinutes);
  return sameCause || shares('target') || (sameStart && beganAt <= openedAt);
}

export function takesMore({ total, openedAt, joinedAt }: Outage, now: number): boolean {
  if (now - openedAt > GROUPING.longestMinutes * MINUTE) return false;
  return total >= GROUPING.manyGroups || now - joinedAt <= GROUPING.nearMinutes * MINUTE;
}

export function joined(outage: Outage, { page, labels: { beganAt = 0, traits = [] } }: Labelled, now: number): Outage {
  const counted = [
    ...outage.traits.map(
      ([known, count]) => [known, count + Number(traits.some((each) => isSame(each, known)))] as const,
    ),
    ...traits.filter((each) => !outage.traits.some(([known]) => isSame(each, known))).map((each) => [each, 1] as const),
  ];
  return {
    ...outage,
    joinedAt: now,
    began: [Math.min(outage.began[0], beganAt), Math.max(outage.began[1], beganAt)],
    open: [...outage.open, page.thread],
    total: outage.total + 1,
    toldOpen: outage.toldOpen + 1,
    names: [...outage.names, clipMiddle(page.group ?? '', MAX_NAME)].slice(0, MAX_NAMES),
    traits: counted.sort((a, b) => b[1] - a[1]).slice(0, MAX_TRAITS),
  };
}

export function ended(outage: Outage, incident: string, ending: Page['ending'] = 'closed'): Outage {
  const endings = { ...outage.endings, [ending]: (outage.endings[ending] ?? 0) + 1 };
  return { ...outage, open: outage.open.filter((each) => each !== incident), endings };
}

/** The news in these pages that nobody has been woken for lately. */
export function worseNews({ woke }: Outage, messages: readonly Labelled[], now: number): News[] {
  const news = new Set(messages.flatMap(({ labels }) => labels.news ?? []));
  return [...news].filter((each) => now - (woke[each] ?? Number.NEGATIVE_INFINITY) > quietMinutes(each) * MINUTE);
}

function quietMinutes(news: News): number {
  if (news === 'released') return GROUPING.releasedMinutes;
  return ['at-risk', 'lost', 'stopped'].includes(news) ? GROUPING.nearMinutes : GROUPING.longestMinutes;
}

export function woken(outage: Outage, news: readonly News[], key: string, now: number): Outage {
  const woke = { ...outage.woke, ...Object.fromEntries(news.map((each) => [each, now])) };
  return { ...outage, woke, keys: [...new Set([...outage.keys, key])] };
}

function isSame(a: Trait, b: Trait): boolean {
  return a[0] === b[0] && a[1] === b[1];
}
