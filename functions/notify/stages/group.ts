// The last stage, which runs once for each channel: it folds the messages of an outage's groups into one.

import { GROUPING } from '../../diagnosis/thresholds';
import type { Labels, NotificationLog, Outage, Subject } from '../../store/notification-log';
import { belongsTo, ended, joined, type Labelled, outageFrom, takesMore, woken, worseNews } from '../outage';
import { dedupKeyOf, type Page } from '../page';
import { alsoOpen, outagePage } from '../wording/outage-page';
import type { RenderContext } from './stage';

/** One channel's view of the groups' logs. */
export interface GroupingInput {
  readonly outages: readonly Outage[];
  /** Whether the channel takes notices. */
  readonly notices: boolean;
  /** Each group's in order. */
  readonly messages: readonly Labelled[];
  /** By incident: those that people have not heard the end of. */
  readonly open: ReadonlyMap<string, Subject>;
  /** Incidents whose alarm has yet to fire. */
  readonly coming: readonly (Subject & { readonly labels: Labels })[];
}

/** What the channel gets, and the groups' messages that it stands for. */
export interface Grouped {
  readonly page: Page;
  readonly from: readonly Labelled[];
}

export function openIncidents(logs: readonly NotificationLog[]): Map<string, Subject> {
  return new Map(
    logs.flatMap(({ cluster, group, memory, outbox }) =>
      [memory.open, ...outbox.map(({ grouped }) => grouped?.incident)].flatMap((incident) =>
        incident === undefined ? [] : [[incident, { cluster, group }] as const],
      ),
    ),
  );
}

/** Pure. The first page of an incident is never kept waiting: it opens an outage of one, which others may join. */
export function group(input: GroupingInput, context: RenderContext): { outages: Outage[]; sent: Grouped[] } {
  const { now } = context;
  const told = new Set(input.messages.map(({ page }) => page.thread));
  // An incident can go with no close, as when its record has expired. It must not keep the others' alert open.
  const withoutGone = (outage: Outage, isKnown: (incident: string) => boolean): Outage =>
    outage.open.filter((id) => !input.open.has(id) && !isKnown(id)).reduce((all, id) => ended(all, id), outage);
  const batches = input.outages.map((outage) => ({
    outage: withoutGone(outage, (id) => told.has(id)),
    messages: [] as Labelled[],
  }));
  const byIncident = new Map(batches.flatMap((batch) => batch.outage.open.map((incident) => [incident, batch])));
  const sent: Grouped[] = [];
  // An outage that is ending takes no new group, so what is heard of its own comes first.
  const isNew = ({ page }: Labelled): number => Number(!byIncident.has(page.thread));
  for (const message of input.messages.toSorted((a, b) => isNew(a) - isNew(b))) {
    const { page, labels } = message;
    let batch = byIncident.get(page.thread);
    if (!batch && labels.first) {
      batch = batches.findLast(({ outage }) => belongsTo(outage, labels, now));
      if (!batch) {
        batch = { outage: outageFrom(message, now), messages: [] };
        batches.push(batch);
      }
      batch.outage = joined(batch.outage, message, now);
      byIncident.set(page.thread, batch);
    }
    if (!batch) {
      sent.push({ page, from: [message] });
      continue;
    }
    batch.messages.push(message);
    if (page.kind !== 'closed') continue;
    batch.outage = ended(batch.outage, page.thread, page.ending);
    byIncident.delete(page.thread);
  }

  const outages = batches.flatMap(({ outage, messages }) => {
    const left = withoutGone(outage, () => false);
    const after = (left.total === 1 ? passOn : fold)(left, messages, input, context, sent);
    return after.open.length > 0 && (after.total > 1 || takesMore(after, now)) ? [after] : [];
  });
  return { outages, sent };
}

/** Each adds to `sent`, and gives the outage as it then is. */
type Telling = (
  outage: Outage,
  messages: readonly Labelled[],
  input: GroupingInput,
  context: RenderContext,
  sent: Grouped[],
) => Outage;

const passOn: Telling = (before, messages, input, context, sent) => {
  let outage = before;
  for (const message of messages) {
    const { page, labels } = message;
    if (page.urgency === 'page') outage = woken(outage, labels.news ?? [], dedupKeyOf(page), context.now);
    const also = labels.first ? comingLines(outage, input, context.now) : [];
    sent.push({
      page: also.length > 0 ? { ...page, id: context.newId(), impact: [...page.impact, ...also] } : page,
      from: [message],
    });
  }
  return outage;
};

/** At most three messages: of the pages, of the notices, and of the closes. */
const fold: Telling = (before, messages, input, context, sent) => {
  const { now } = context;
  let outage = before;
  const say = (from: readonly Labelled[], kind: Page['kind'], urgency: Page['urgency']): Page =>
    outagePage({ outage, messages: from, kind, urgency, open: input.open }, context);
  const update = (from: readonly Labelled[]): void =>
    void sent.push({ page: { ...say(from, 'updated', 'notice'), dedupKey: outage.keys.at(-1) }, from });

  const pages = messages.filter(({ page }) => page.urgency === 'page');
  const [worse, isNew] = [worseNews(outage, pages, now), outage.keys.length === 0];
  if (isNew || worse.length > 0) {
    const page = say(pages, isNew ? 'opened' : 'updated', 'page');
    const dedupKey = isNew ? dedupKeyOf(page) : `${outage.keys[0]} +${outage.keys.length}`;
    outage = woken(outage, worse, dedupKey, now);
    const impact = [...page.impact, ...(isNew ? comingLines(outage, input, now) : [])];
    sent.push({ page: { ...page, impact, dedupKey }, from: pages });
  } else if (pages.length > 0) update(pages);

  const notices = messages.filter(({ page }) => page.urgency === 'notice' && page.kind !== 'closed');
  if (notices.length > 0) update(notices);

  const closes = messages.filter(({ page }) => page.kind === 'closed');
  if (outage.open.length === 0) {
    sent.push({ page: { ...say(closes, 'closed', 'notice'), resolves: outage.keys }, from: closes });
    return outage;
  }
  const costly = closes.some(({ page }) => page.ending === 'lost' || page.ending === 'skipped');
  if (closes.length === 0 || (!costly && outage.open.length > outage.toldOpen * GROUPING.openShare)) return outage;
  if (input.notices || costly) update(closes);
  return { ...outage, toldOpen: outage.open.length };
};

/** Each rule's alarm fires in its own second, and whoever is woken by the first should see how much is wrong. */
function comingLines(outage: Outage, { coming }: GroupingInput, now: number): string[] {
  const names = coming.filter(({ labels }) => belongsTo(outage, labels, now)).map(({ group = '' }) => group);
  return names.length > 0 ? alsoOpen(names) : [];
}
