// `npm run drill`: plays simulated incidents against the policy, in closed loop, beside models of other tools' rules.
// With `--weeks` it plays whole weeks of a group's life instead.

import { parseArgs } from 'node:util';
import { cases } from './cases';
import { harderCases } from './harder-cases';
import { play } from './judge';
import { product } from './product';
import { rivals } from './rivals';
import { printTable } from './table';
import { playWeeks } from './weeks/command';
import { harderStories } from './weeks/harder-stories';
import { stories } from './weeks/stories';

const { values: options } = parseArgs({
  options: {
    only: { type: 'string' },
    harder: { type: 'boolean', default: false },
    weeks: { type: 'boolean', default: false },
    seeds: { type: 'string' },
    'first-seed': { type: 'string', default: '1' },
    'no-rivals': { type: 'boolean', default: false },
    show: { type: 'boolean', default: false },
  },
});

function quantile(values, share) {
  const sorted = values.filter((value) => value !== undefined).sort((a, b) => a - b);
  return sorted.length ? Number(sorted[Math.floor((sorted.length - 1) * share)].toFixed(1)) : '-';
}

function column(results, does = ['page', 'cause', 'report', 'action', 'ending']) {
  const shown = (part, value) => (does.includes(part) ? value : '-');
  const right = (part, among) =>
    shown(part, `${among.filter((result) => !result.faults[part]).length}/${among.length}`);
  const scaling = (figure) =>
    shown(
      'action',
      quantile(
        results.map((result) => result.figures.scaling?.[figure]),
        0.5,
      ),
    );
  return {
    'quiet runs with no page': right(
      'page',
      results.filter((result) => result.kind === 'quiet'),
    ),
    'incidents paged once, in time': right(
      'page',
      results.filter((result) => result.kind === 'incident'),
    ),
    'right cause on the page': right(
      'cause',
      results.filter((result) => result.hasCause),
    ),
    'true lag and status throughout': right('report', results),
    'runs with no wrong action': right('action', results),
    'right ending': right(
      'ending',
      results.filter((result) => result.hasEnding),
    ),
    'minutes to page, median': shown(
      'page',
      quantile(
        results.map((result) => result.figures.minutesToPage),
        0.5,
      ),
    ),
    'time lag error, p95 seconds': shown(
      'cause',
      quantile(
        results.flatMap((result) => result.figures.timeLagErrors),
        0.95,
      ),
    ),
    'surge: minutes behind': scaling('minutesBehind'),
    'surge: extra task-minutes': scaling('extraTaskMinutes'),
    'surge: resizes': scaling('resizes'),
  };
}

function show(sample, answer) {
  for (const [id, { diagnosis, alarm, lag, timeLagSeconds, growth, action, decision, summary }] of Object.entries(
    answer.groups,
  )) {
    const tasks = sample.services[id].running;
    const figures = `${tasks} tasks, lag ${lag}, ${timeLagSeconds} s, growth ${growth}`;
    console.log(
      sample.time.slice(11, 19),
      id,
      alarm ? 'ALARM' : '-',
      diagnosis,
      figures,
      action ?? decision.reason,
      summary,
    );
  }
}

async function playAll(runs, watcher, onSample) {
  const results = [];
  for (const run of runs) results.push(await play(...run, watcher, onSample));
  return results;
}

/** Each chosen case with each seed, as [name, case, seed]. */
function chosenRuns(usual, harder, usualSeeds) {
  const length = Number(options.seeds ?? usualSeeds);
  const seeds = Array.from({ length }, (_, i) => i + Number(options['first-seed']));
  const all = { ...usual, ...harder };
  const names = options.only?.split(',') ?? Object.keys(options.harder ? harder : usual);
  const unknown = names.find((name) => !all[name]);
  if (unknown) throw new Error(`There is no case ${unknown}. There are: ${Object.keys(all).join(', ')}`);
  return names.flatMap((name) => seeds.map((seed) => [name, all[name], seed]));
}

async function playHours(runs) {
  const results = await playAll(runs, product, options.show ? show : undefined);
  const columns = { Lagwarden: column(results) };
  for (const [name, { watcher, does }] of options['no-rivals'] ? [] : Object.entries(rivals)) {
    columns[name] = column(await playAll(runs, watcher), does);
  }

  const failed = results.filter((result) => Object.values(result.faults).some(Boolean));
  for (const { name, seed, faults } of failed)
    console.log(`${name}, seed ${seed}: ${Object.values(faults).filter(Boolean).join('; ')}`);
  printTable('', columns);
  const harmful = failed.filter((result) => result.faults.action).length;
  console.log(
    `${results.length - failed.length} of ${results.length} runs wholly right, ${harmful} with a wrong action`,
  );
  process.exitCode = harmful === 0 && failed.length <= results.length / 100 ? 0 : 1;
}

if (options.weeks) playWeeks(chosenRuns(stories, harderStories, 1), options);
else playHours(chosenRuns(cases, harderCases, 20));
