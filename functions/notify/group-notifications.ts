// What is worth telling people about one group, given what they have already been told.

import type { Rule } from '../model/config';
import { hash } from '../model/hash';
import { isDone } from '../model/ledger';
import { hasTrait } from '../model/reasons';
import type { GroupStatus, Incident } from '../model/status';
import { DAY } from '../model/time';
import { describePlan, ENDINGS, HEADLINES } from '../reports/sentences';
import type { Memory } from '../store/notification-log';
import { duration } from '../wording/figures';
import { recordsIn } from '../wording/ranges';
import type { Fact, GroupView, Notification } from './group-view';
import { getsThrough, heldKey } from './hold';
import type { Page } from './page';
import { personNeeded, QUIET, unpagedKey } from './waking';
import { actionFacts, neighbourFacts, revertible, unrevertedFacts, WEEK_MS } from './wording/action-facts';

/** Keys under which the memory notes since when something has been in the way. */
const REVERT_BLOCKED = 'return:blocked';
const WAITING = 'waiting';

/** How much a loss must have grown to be paged again at once, to be paged after half a window, and to get a notice. */
const LOSS_GROWTH = { sharp: 10, large: 2, notable: 1.25 } as const;

export function groupNotifications(before: Memory, view: GroupView): { memory: Memory; notifications: Notification[] } {
  const { now, status, hold } = view;
  const told = new Map(before.told);
  const notifications: Notification[] = [];
  let { open } = before;

  const untold = (facts: readonly Fact[]) => facts.filter(({ key }) => !told.has(key));
  const heard = (facts: readonly Fact[]) => facts.filter((fact) => getsThrough(fact, hold));
  const tell = (message: Pick<Notification, 'kind' | 'urgency' | 'headline' | 'incident'>, facts: readonly Fact[]) => {
    for (const { key } of facts) told.set(key, now);
    if (message.incident && facts.some(({ news }) => news === 'released')) told.delete(heldKey(message.incident.id));
    const openings = [...told].filter(([key, at]) => key.endsWith(':opened') && now - at < WEEK_MS);
    const urgency = view.rule?.wake === 'never' ? 'notice' : message.urgency;
    if (message.incident && urgency === 'page') told.delete(unpagedKey(message.incident.id));
    else if (message.incident && message.kind === 'opened') told.set(unpagedKey(message.incident.id), now);
    notifications.push({
      ...message,
      urgency,
      news: facts.flatMap(({ news, urgency }) => (news && (urgency === 'page' || news === 'released') ? [news] : [])),
      actions: facts.flatMap(({ action }) => action ?? []),
      overdue: facts.some(({ override }) => override),
      incidentsThisWeek: openings.length,
    });
  };

  const ended = view.ended?.incident;
  if (ended && ended.id !== open && hold?.silence?.dataAtRisk && !told.has(`${ended.id}:closed`))
    told.set(`${ended.id}:closed`, now);
  if (ended?.closed && (ended.id === open || (ended.closed.ending === 'lost' && !told.has(`${ended.id}:closed`)))) {
    // A loss wakes someone even when the incident was over before anyone heard of it.
    const loss =
      ended.closed.ending === 'lost'
        ? heard(untold(lossFacts(view, ended, told))).filter(({ urgency }) => urgency === 'page')
        : [];
    for (const fact of loss) tell({ ...fact, kind: ended.id === open ? 'updated' : 'opened', incident: ended }, loss);
    const headline = `incident over, ${view.rule ? ENDINGS[ended.closed.ending] : 'no rule watches the group any more'}`;
    const routine = untold(actionFacts(view)).filter(
      ({ urgency, action }) => urgency === 'notice' && action?.incident === ended.id,
    );
    const close: Fact = { key: `${ended.id}:closed`, urgency: 'notice', headline };
    tell({ ...close, kind: 'closed', incident: ended }, [close, ...routine]);
    if (ended.id === open) open = undefined;
  }

  if (status && !status.backfill && status.diagnosis !== 'unknown') told.delete('rewind');
  const incident = status?.incident?.closed ? undefined : status?.incident;
  noteObstacles(view, incident, told);
  if (status && incident && view.alarmed && !blamesCluster(status) && !told.has(`${incident.id}:opened`)) {
    const known = untold(facts(view, incident, told)).filter((fact) => !fact.pending || isNews(view, fact));
    const wakes = !isSelective(view) || known.some(({ urgency }) => urgency === 'page');
    const opening: Fact = {
      key: `${incident.id}:opened`,
      urgency: wakes ? 'page' : 'notice',
      headline: HEADLINES[status.diagnosis],
    };
    if (!hold || heard(known).length > 0) {
      open = incident.id;
      tell({ ...opening, kind: 'opened', incident }, [opening, ...known]);
    }
  }

  const paged = incident?.id === open ? incident : undefined;
  // Someone who silences a page has put it off, so it comes again. A schedule does not repeat one each morning.
  if (incident && (hold?.silence || (hold && !paged)) && !told.has(heldKey(incident.id)))
    told.set(heldKey(incident.id), now);
  const fresh = heard(untold(facts(view, paged, told)));
  const confirmed = fresh.filter(({ pending }) => !pending);
  const lead = confirmed.find(({ urgency }) => urgency === 'page') ?? confirmed[0];
  if (lead)
    tell(
      { ...lead, kind: paged ? 'updated' : 'event', incident: paged },
      fresh.filter((fact) => !fact.pending || (lead.urgency === 'page' && fact.urgency === 'page')),
    );

  const same = told.size === before.told.length && before.told.every(([key]) => told.has(key));
  if (notifications.length === 0 && same) return { memory: before, notifications };
  const kept = [...told].filter(([key, at]) => now - at < WEEK_MS + DAY || key.startsWith(`${open}:`));
  return { memory: { open, told: kept }, notifications };
}

/** A wait is paged only once it has lasted, so its start is remembered beside what was told. */
function noteObstacles(view: GroupView, incident: Incident | undefined, told: Map<string, number>): void {
  const { now, decision, revertCheck, actions } = view;
  const note = (key: string, begun: boolean, over: boolean): void => {
    if (over) told.delete(key);
    else if (begun && !told.has(key)) told.set(key, now);
  };
  const blocked = revertCheck?.obstacle !== undefined;
  note(REVERT_BLOCKED, blocked, revertible(view).length === 0 || (revertCheck !== undefined && !blocked));
  // Tasks that keep dying are missing in one sample and being measured in the next, and that is one wait.
  const between = decision === undefined || decision.reason === 'measuring' || decision.reason === 'settling';
  const acting = actions.some(({ finished }) => !finished);
  note(WAITING, isObstructed(view), !incident || acting || !(between || isObstructed(view)));

  // The first release noted a loss without its size. What it had lost by then has been paged.
  const paged = incident && told.get(`${incident.id}:lost`);
  if (incident && paged !== undefined && told.delete(`${incident.id}:lost`)) told.set(lossKey(incident), paged);
}

function isObstructed({ decision, rule }: GroupView): boolean {
  if (decision?.verdict !== 'wait' || rule?.mode === 'observe') return false;
  return decision.plan?.type !== 'return' && !hasTrait(decision, 'expected');
}

/** The cluster's own page speaks for these, so that one broker does not wake seventy teams. */
function blamesCluster({ diagnosis, disturbed, severity }: GroupStatus): boolean {
  return diagnosis === 'unknown' || (disturbed === 'outage' && severity < 2);
}

function isSelective({ rule }: GroupView): boolean {
  return rule?.wake === 'when-needed';
}

/** The opening message gives the diagnosis, however fresh, so that it need not be told again. */
function isNews(view: GroupView, { urgency }: Fact): boolean {
  return urgency === 'page' || isSelective(view);
}

/** The most important first. */
function facts(view: GroupView, incident: Incident | undefined, told: ReadonlyMap<string, number>): Fact[] {
  const { status, rule } = view;
  const judged = status && rule && incident && !blamesCluster(status);
  const routine = (fact: Fact): Fact => (isSelective(view) ? { ...fact, urgency: 'notice' } : fact);
  return [
    ...(judged ? dataFacts(view, status, incident, told) : []),
    ...unrevertedFacts(view, told.get(REVERT_BLOCKED)),
    ...actionFacts(view).map((fact) =>
      isOvertaken(fact, view, told) ? { ...fact, urgency: 'notice' as const } : fact,
    ),
    ...neighbourFacts(view),
    ...(judged && !view.hold ? releaseFacts(status, incident, told) : []),
    ...(judged && isSelective(view) ? personNeeded(view, status, rule, incident, told) : []),
    ...(judged ? diagnosisFacts(status, rule, incident, told).map(routine) : []),
    ...(judged ? decisionFacts(view, status, rule, incident, told).map(routine) : []),
    ...(rule && status?.backfill && status.diagnosis === 'rewound' ? [rewindFact(status, rule)] : []),
  ];
}

/** An action that left nothing changed, in an incident that ended while its pages were held back. */
function isOvertaken({ action, news }: Fact, { status }: GroupView, told: ReadonlyMap<string, number>): boolean {
  if (action?.incident === undefined || news === 'at-risk' || action.finished?.outcome === 'failed') return false;
  return told.has(heldKey(action.incident)) && (status?.incident?.id !== action.incident || !!status.incident.closed);
}

/** It wakes only someone who has been woken for the incident. Otherwise the rule's `wake` decides. */
function releaseFacts({ diagnosis }: GroupStatus, { id }: Incident, told: ReadonlyMap<string, number>): Fact[] {
  const since = told.get(heldKey(id));
  if (since === undefined) return [];
  const urgency = told.has(`${id}:opened`) && !told.has(unpagedKey(id)) ? 'page' : 'notice';
  return [
    {
      key: `${id}:released:${since}`,
      urgency,
      news: 'released',
      headline: `${HEADLINES[diagnosis]}, and its silence has ended`,
    },
  ];
}

function lossKey({ id, lost }: Incident): string {
  return `${id}:lost:${recordsIn(lost)}:${new Set(lost.map(({ topic }) => topic)).size}`;
}

/** Retention that stays ahead of a group takes more in every sample, which is not worth a page each time. */
function lossFacts({ now, rule }: GroupView, incident: Incident, told: ReadonlyMap<string, number>): Fact[] {
  const key = lossKey(incident);
  const earlier = [...told].filter(([each]) => each.startsWith(`${incident.id}:lost`));
  const [last, paged] = [earlier.at(-1), earlier.findLast(([each]) => !each.endsWith(':notice'))];
  if (!last || !paged) return [{ key, urgency: 'page', news: 'lost', headline: 'unread records have been lost' }];
  const sizeIn = (text: string): number[] => text.split(':lost:')[1]?.split(':').map(Number) ?? [];
  const [records = 0, topics = 0] = sizeIn(key);
  const [wasPaged = records, topicsPaged = topics] = sizeIn(paged[0]);
  const [wasTold = records] = sizeIn(last[0]);
  const due = now - last[1] >= (rule?.windowMs ?? 0) / 2;
  const headline = 'more unread records have been lost';
  if (topics > topicsPaged || records >= wasPaged * (due ? LOSS_GROWTH.large : LOSS_GROWTH.sharp))
    return [{ key, urgency: 'page', news: 'lost', headline }];
  return due && records >= wasTold * LOSS_GROWTH.notable ? [{ key: `${key}:notice`, urgency: 'notice', headline }] : [];
}

function dataFacts(
  view: GroupView,
  { severity, diagnosis }: GroupStatus,
  incident: Incident,
  told: ReadonlyMap<string, number>,
): Fact[] {
  const lost = incident.lost.length > 0;
  const atRisk: Fact = {
    key: `${incident.id}:at-risk`,
    urgency: 'page',
    news: 'at-risk',
    headline: `data at risk, ${HEADLINES[diagnosis]}`,
  };
  return [...(lost ? lossFacts(view, incident, told) : []), ...(lost || severity === 2 ? [atRisk] : [])];
}

function pending({ time, since }: GroupStatus, rule: Rule): boolean {
  return time - since < rule.windowMs / 2;
}

function diagnosisFacts(status: GroupStatus, rule: Rule, { id }: Incident, told: ReadonlyMap<string, number>): Fact[] {
  const diagnosis = status.cause ?? status.diagnosis;
  const fact = (key: string, urgency: Page['urgency'], headline: string): Fact => {
    return { key: `${id}:${key}`, urgency, headline, pending: pending(status, rule) };
  };
  // A backlog that is nearly gone will soon have its close.
  const lasting = (status.secondsToDrain ?? Number.POSITIVE_INFINITY) * 1000 > rule.windowMs / 2;
  if (status.diagnosis === 'catching-up' && lasting)
    return [fact('draining', 'notice', `catching up${finishing(status)}`)];
  if (QUIET.includes(diagnosis)) return [];
  return [
    fact(diagnosis, 'page', `new diagnosis, ${HEADLINES[diagnosis]}`),
    ...(status.otherCauses ?? []).map((other) => fact(other, 'page', `a second trouble, ${HEADLINES[other]}`)),
    ...(told.has(`${id}:draining`) ? [fact('relapse', 'page', `no longer catching up, ${HEADLINES[diagnosis]}`)] : []),
  ];
}

function decisionFacts(
  view: GroupView,
  status: GroupStatus,
  rule: Rule,
  { id }: Incident,
  told: ReadonlyMap<string, number>,
): Fact[] {
  const { decision, actions, now } = view;
  // Each action that is tried makes a new proposal, or a new dead end, worth telling.
  const tried = actions.filter((action) => action.incident === id && isDone(action)).length;
  const urgency = rule.mode === 'observe' ? 'notice' : 'page';
  if (decision?.verdict === 'propose' && decision.plan) {
    const headline = `${rule.mode === 'manual' ? 'approval needed to' : 'would'} ${describePlan(decision.plan)}`;
    const key = `${id}:proposed:${decision.plan.type}:${tried}`;
    // An approval covers only the topics that its page showed. The first release's key names none.
    const topics =
      'topics' in decision.plan && !told.has(key) ? `:${hash(decision.plan.topics.toSorted().join())}` : '';
    return [{ key: key + topics, urgency, news: 'approval', headline }];
  }
  const waitedMs = now - (told.get(WAITING) ?? now);
  if (decision && isObstructed(view) && waitedMs > rule.timeouts.startMs) {
    const headline = `${HEADLINES[status.diagnosis]}, and no action could start for ${duration(waitedMs / 1000)}`;
    return [{ key: `${id}:waited:${decision.reason}:${tried}`, urgency, headline }];
  }
  if (decision?.verdict !== 'refuse' || QUIET.includes(status.diagnosis)) return [];
  const headline = `${HEADLINES[status.diagnosis]}, and no ${tried > 0 ? 'other ' : ''}action can help now`;
  const news = tried > 0 ? 'no-action' : undefined;
  return [{ key: `${id}:refused:${tried}`, urgency, news, headline, pending: pending(status, rule) }];
}

/** The notice waits half a window for an estimate of when the backlog will be read. */
function rewindFact(status: GroupStatus, rule: Rule): Fact {
  const early = status.secondsToDrain === null && pending(status, rule);
  return { key: 'rewind', urgency: 'notice', headline: `offsets were moved back${finishing(status)}`, pending: early };
}

function finishing({ secondsToDrain }: GroupStatus): string {
  return secondsToDrain === null ? '' : `, about ${duration(secondsToDrain)} to go`;
}
