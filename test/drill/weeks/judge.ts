// Judges a week as the person on call would. A group is "late" by the age of its oldest unread record, less what is
// its habit at that hour.

import { MINUTE } from '../cases';
import { CAUGHT_UP } from '../judge';

export const WAKE_WITHIN = 15 * MINUTE;
/** Between these two, a wake-up is neither needed nor needless. */
const [WORTH_A_PAGE, NEEDS_A_PAGE] = [5 * MINUTE, 20 * MINUTE];
const LULL = 10 * MINUTE;

const lateness = ({ age, usual }) => age - usual;
const faultAt = (planned, at) => planned.find(({ onset, ended }) => at >= onset && at <= ended);

/** The stretches in which a fault lasts or the group is late, with short lulls bridged. */
function troublesOf({ rows, planned, scoredFrom }) {
  const leastUsual = rows.reduce((least, { usual }) => Math.min(least, usual), Infinity);
  const troubles = [];
  for (const row of rows) {
    const [{ at }, late, last] = [row, lateness(row), troubles.at(-1)];
    const [fault, goesOn] = [faultAt(planned, at), at - last?.to < LULL];
    // What a fault leaves behind may hide in a habit's hours, and is still that fault's when it outlasts them.
    const aftermath = goesOn && last.fault && row.age > leastUsual + CAUGHT_UP;
    if (!fault && !aftermath && late <= CAUGHT_UP) continue;
    if (!goesOn) troubles.push({ from: at, worst: 0 });
    const trouble = troubles.at(-1);
    Object.assign(trouble, { to: at, worst: Math.max(trouble.worst, late), fault: trouble.fault ?? fault });
    if (late > NEEDS_A_PAGE) trouble.tooLateAt ??= at;
  }
  return troubles.filter(({ to }) => to >= scoredFrom);
}

/** `page` where the watcher gives it, and otherwise the alarm going on. */
function wakeUps(rows, id) {
  const wakes = ({ said }, i) => said[id].page ?? (said[id].alarm && !rows[i - 1]?.said[id].alarm);
  return rows.filter(wakes).map(({ at, said }) => ({ at, diagnosis: said[id].cause ?? said[id].diagnosis }));
}

/** A fault that no action ended. */
function judgeFault({ from, worst, fault }, during, dateOf) {
  const { name, onset, within, cause, second } = fault;
  // An earlier page for the same stretch has someone looking already, but does not tell them of this fault.
  const page = during.find(({ at }) => at >= onset);
  const told = page ?? during[0];
  const what = `${name} at ${dateOf(onset)}`;
  const wait = told ? `woke after ${Math.round((told.at - onset) / MINUTE)} min` : 'woke nobody';
  return {
    needed: true,
    excused: [
      page,
      worst > WORTH_A_PAGE && from < onset && during[0],
      second && during.find(({ at }) => at >= onset + second.after),
    ],
    missed: told?.at - onset <= within ? undefined : `${what}: ${wait}`,
    minutesToWake: page && within <= WAKE_WITHIN ? (page.at - onset) / MINUTE : undefined,
    named: page?.diagnosis !== undefined,
    wrongCause: page?.diagnosis && !cause.includes(page.diagnosis) ? `${what} was called ${page.diagnosis}` : undefined,
  };
}

/** Traffic, or a fault that an action had in hand. */
function judgeLateness({ worst, fault, tooLateAt }, [first], dateOf) {
  return {
    needed: tooLateAt !== undefined,
    excused: worst > (fault ? 2 : 1) * WORTH_A_PAGE ? [first] : [],
    missed: tooLateAt && !(first?.at <= tooLateAt) ? `20 minutes late at ${dateOf(tooLateAt)}, unheard` : undefined,
  };
}

function judgePages({ rows, scoredFrom, dateOf }, id, troubles) {
  const wakes = wakeUps(rows, id);
  const verdicts = troubles.map((trouble) => {
    const during = wakes.filter(({ at }) => at >= trouble.from - WORTH_A_PAGE && at <= trouble.to);
    return (trouble.fault?.neededPerson ? judgeFault : judgeLateness)(trouble, during, dateOf);
  });
  const all = (key) => verdicts.flatMap((verdict) => verdict[key] || []);
  const [scored, excused] = [wakes.filter(({ at }) => at >= scoredFrom), all('excused')];
  return {
    wakeUps: scored.length,
    needless: scored
      .filter((wake) => !excused.includes(wake))
      .map(({ at, diagnosis = 'a page' }) => `${diagnosis} at ${dateOf(at)}`),
    needed: all('needed').length,
    missed: all('missed'),
    minutesToWake: all('minutesToWake'),
    named: all('named').length,
    wrongCauses: all('wrongCause'),
  };
}

function wrongActions({ actions, planned, firstTasks, usefulTasks, scoredFrom, dateOf }) {
  const allowances = new Map(planned.map((fault) => [fault, { restarts: 0, scaleUps: 0, ...fault }]));
  return actions
    .filter(({ at }) => at >= scoredFrom)
    .flatMap(({ type, at, tasks, from, overloaded }) => {
      const fault = faultAt(planned, at);
      const spent = (kind) => --allowances.get(fault)[kind] < 0;
      const isWrong = {
        restart: () => !fault || spent('restarts'),
        scale: () =>
          tasks < firstTasks || tasks > usefulTasks || (tasks > from && !overloaded && fault && spent('scaleUps')),
      }[type];
      if (isWrong && !isWrong()) return [];
      return [`${type}${tasks ? ` to ${tasks}` : ''} at ${dateOf(at)}${fault ? `, during ${fault.name}` : ''}`];
    });
}

/** Hangs that a restart would have ended, and second troubles that did not get their action. */
function untreated({ planned, actions, dateOf }) {
  const treated = ({ onset, ended, second }) =>
    actions.some(({ type, at }) => type === second.needs && at >= onset + second.after && at <= ended);
  return planned
    .filter((fault) => (fault.second ? !treated(fault) : fault.curable && fault.neededPerson))
    .map(({ name, onset }) => `${name} at ${dateOf(onset)}`);
}

function trafficFigures({ rows, actions, scoredFrom }, troubles) {
  const scored = rows.filter(({ at }) => at >= scoredFrom);
  const byFault = ({ at }) => troubles.some(({ from, to, fault }) => fault && at >= from && at <= to);
  return {
    minutesBehind: scored.filter((row) => lateness(row) > CAUGHT_UP && !byFault(row)).length,
    extraTaskHours: scored.reduce((sum, { extraTasks }) => sum + extraTasks, 0) / 60,
    resizes: actions.filter(({ type, at }) => type === 'scale' && at >= scoredFrom).length,
  };
}

/** One watcher's pages, and the actions of all who shared its world. */
export function judge(run, id) {
  const troubles = troublesOf(run);
  return {
    ...judgePages(run, id, troubles),
    wrongActions: wrongActions(run),
    untreated: untreated(run),
    ...(run.measured && trafficFigures(run, troubles)),
  };
}
