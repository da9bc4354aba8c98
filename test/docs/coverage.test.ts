// Whatever can wake a person has an entry, and the whole manual stays short.

import { parseConfig } from '../../functions/config/parse';
import { DIAGNOSES } from '../../functions/model/config';
import { watchdogAlarmPlans } from '../../infra/blueprint/alarms';
import { notifierAlarmPlans } from '../../infra/blueprint/notifier';
import { PAGES, read, sections } from './manual';

const MAX_WORDS = 26_000;

function entriesUnder(heading: string): string[] {
  const text = sections('docs/how-to/troubleshoot.md').get(heading) ?? '';
  return [...text.matchAll(/^- `(\w+)/gm)].map(([, name]) => name).sort();
}

test('the manual has at most 26,000 words, as wc -w counts them', () => {
  expect(PAGES.flatMap((page) => read(page).match(/\S+/g)).length).toBeLessThanOrEqual(MAX_WORDS);
});

test('each diagnosis has a heading in the runbook', () => {
  const headings = [...sections('docs/diagnoses.md').keys()].filter((heading) => /^[a-z]/.test(heading));
  expect(headings.sort()).toEqual(DIAGNOSES.toSorted());
});

test('each watchdog alarm has a troubleshooting step', () => {
  const config = parseConfig({
    clusters: { main: { bootstrap: 'kafka:9092' } },
    channels: { default: { slack: { secret: 'slack' } } },
    groups: [{ match: '*' }],
  });
  const alarms = [...watchdogAlarmPlans(config, ''), ...notifierAlarmPlans(config, '')];
  expect(entriesUnder('A watchdog alarm fired')).toEqual(alarms.map(({ name }) => name.split(/[:/]/)[2]).sort());
});

test("each of doctor's checks has a troubleshooting step", () => {
  const [, union] = /type Check =([^;]+);/.exec(read('functions/doctor/finding.ts'));
  expect(entriesUnder('A doctor check failed')).toEqual(union.match(/\w+/g).sort());
});
