// `npm run drill -- --weeks`: scores the product on whole weeks, beside its rivals.

import { CAUGHT_UP, configFor, MAX_TASKS } from '../judge';
import { product } from '../product';
import { ageRule, rivals } from '../rivals';
import { printTable } from '../table';
import { dateOf } from './calendar';
import { play } from './play';

/** Every story gets the same rule: nothing is tuned for a group. */
const RULE = { wake: 'when-needed', actions: { scale: { maxTasks: MAX_TASKS, early: true } } };

const FINDINGS = {
  needless: 'needless',
  missed: 'missed or late',
  wrongActions: 'wrong action',
  untreated: 'left to a person',
  wrongCauses: 'wrong cause',
};

const ours = ({ mode }, world) => ({ Lagwarden: product(configFor(world, { mode, ...RULE })) });

/** The figures for actions in their columns are KEDA's. */
const theirs = ({ measured }, world) => ({
  'growth rule': rivals['growth rule'].watcher(),
  Burrow: rivals.Burrow.watcher(undefined, world),
  'age rule': ageRule(undefined, world),
  ...(measured && { KEDA: rivals.KEDA.watcher(undefined, world) }),
});

function show({ at, said, age, usual, extraTasks }, world) {
  const { alarm, page, action, diagnosis, decision, summary } = said.Lagwarden;
  if (!(alarm || page || action || age - usual > CAUGHT_UP)) return;
  const marks = [alarm && 'alarm', page && 'PAGE', action ? JSON.stringify(action) : decision.reason].filter(Boolean);
  console.log(dateOf(world, at), `${age} s old, +${extraTasks} tasks`, diagnosis, ...marks, summary);
}

function column(results) {
  const all = (key) => results.flatMap((result) => result[key] ?? []);
  const sum = (key) => Math.round(all(key).reduce((total, value) => total + value, 0));
  const minutes = all('minutesToWake').sort((a, b) => a - b);
  return {
    'wake-ups': sum('wakeUps'),
    'needless wake-ups': all('needless').length,
    'troubles that needed a person': sum('needed'),
    'of those, missed or late': all('missed').length,
    'minutes to wake, median': minutes[minutes.length >> 1]?.toFixed(1),
    'right cause, percent': sum('named') ? Math.round(100 - (100 * all('wrongCauses').length) / sum('named')) : '-',
    'wrong actions': all('wrongActions').length,
    'left to a person, though an action fitted': all('untreated').length,
    'traffic: minutes behind': sum('minutesBehind'),
    'traffic: extra task-hours': sum('extraTaskHours'),
    'traffic: resizes': sum('resizes'),
  };
}

/** Fails if a trouble was missed or an action was wrong. */
export function playWeeks(runs, options) {
  const results = {};
  for (const [name, story, seed] of runs) {
    const played = {
      ...play(name, story, seed, ours, options.show ? show : undefined),
      ...(!options['no-rivals'] && play(name, story, seed, theirs)),
    };
    for (const [id, result] of Object.entries(played)) results[id] = [...(results[id] ?? []), result];
    for (const [key, label] of Object.entries(FINDINGS)) {
      const found = played.Lagwarden[key];
      if (found.length) console.log(`${name}, seed ${seed}: ${found.length} ${label}: ${found.slice(0, 3).join('; ')}`);
    }
  }
  const columns = Object.entries(results).map(([id, each]) => [id, column(each)]);
  printTable(`${runs.length} stories`, Object.fromEntries(columns));
  process.exitCode = results.Lagwarden.some(({ missed, wrongActions }) => missed.length + wrongActions.length) ? 1 : 0;
}
