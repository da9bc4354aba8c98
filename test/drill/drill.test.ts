// Every simulated incident, and what must hold whatever happens to the samples. `npm run drill` plays more seeds.

import fc from 'fast-check';
import { parseConfig } from '../../functions/config/parse';
import { assess } from '../../functions/diagnosis/assess';
import { emptyHistory } from '../../functions/diagnosis/history';
import { packHistory, unpackHistory } from '../../functions/store/history-format';
import { parseTraceLine } from '../../functions/store/trace';
import { cases } from './cases';
import { harderCases } from './harder-cases';
import { play } from './judge';
import { product } from './product';
import { rivals } from './rivals';

const faultsOf = (result) => Object.values(result.faults).filter(Boolean);

test.each(Object.entries({ ...cases, ...harderCases }))('%s is wholly right', async (name, build) => {
  expect(faultsOf(await play(name, build, 1, product))).toEqual([]);
});

test('the judge faults a plain growth alert and a plain scaler', async () => {
  const [name, build] = ['batch-sink', cases['batch-sink']];
  expect((await play(name, build, 1, rivals['growth rule'].watcher)).faults.page).toMatch(/false page/);
  expect((await play(name, build, 1, rivals.KEDA.watcher)).faults.action).toMatch(/^scale/);
});

/** The case played with nobody acting, so that its samples can be replayed with changes. */
async function recorded(name) {
  const samples = [];
  let config: unknown;
  await play(
    name,
    cases[name],
    1,
    (given) => {
      config = given;
      return { decide: () => ({}) };
    },
    (sample) => samples.push(sample),
  );
  return { config, samples: samples.slice(0, 45) };
}

function answers(config, samples) {
  const { decide } = product(config);
  return samples.map((sample) => decide(sample).groups.billing);
}

describe.each([
  'steady-and-busy',
  'short-burst',
  'batch-sink',
  'traffic-surge',
  'hung-member',
  'poison-pill',
  'slow-database',
  'rebalance-loop',
])('%s', (name) => {
  test('gets the same verdict when samples are missed, late or doubled', async () => {
    const { config, samples } = await recorded(name);
    const verdict = (given) => answers(config, given).find((answer) => answer.alarm)?.diagnosis;
    const expected = verdict(samples);
    const mishap = fc.record({
      at: fc.nat(samples.length - 1),
      kind: fc.constantFrom('missed', 'late', 'doubled'),
      ms: fc.nat(5_000),
    });
    fc.assert(
      fc.property(fc.uniqueArray(mishap, { maxLength: 5, selector: ({ at }) => at }), (mishaps) => {
        const changed = samples.flatMap((sample, index) => {
          const { kind, ms = 0 } = mishaps.find(({ at }) => at === index) ?? {};
          const later = { ...sample, time: new Date(Date.parse(sample.time) + ms).toISOString() };
          return { missed: [], late: [later], doubled: [sample, later] }[kind] ?? [sample];
        });
        expect(verdict(changed)).toBe(expected);
      }),
      { seed: 4, numRuns: 12 },
    );
  });

  test('is judged the same from stored history as from memory', async () => {
    const { config: input, samples } = await recorded(name);
    const config = parseConfig(input);
    let [kept, stored] = [emptyHistory(), emptyHistory()];
    for (const sample of samples) {
      const { snapshot, services } = parseTraceLine(JSON.stringify(sample));
      const [a, b] = [kept, stored].map((history) => assess(history, snapshot, { config, services }));
      expect(b.status).toEqual(a.status);
      const { head, parts } = packHistory(b.history);
      [kept, stored] = [a.history, unpackHistory(head, new Map([...parts].map(([id, bytes]) => [id, bytes()])))];
    }
  });
});

test.each(['traffic-surge', 'hung-member'])(
  'in %s, nothing is done on a sample with anything unreadable',
  async (name) => {
    const { config, samples } = await recorded(name);
    const due = answers(config, samples).findIndex((answer) => answer.action);
    expect(due).toBeGreaterThan(0);
    const blindings = [
      (sample) => sample.topics.orders.splice(1, 1, { partition: 1, error: 'LEADER_NOT_AVAILABLE' }),
      (sample) => sample.topics.orders.splice(1, 1, { partition: 1, error: 'TOPIC_AUTHORIZATION_FAILED' }),
      (sample) => Object.assign(sample.groups.billing, { error: 'COORDINATOR_NOT_AVAILABLE' }),
      (sample) => Object.assign(sample, { groups: {} }),
      (sample) => Object.assign(sample, { brokerErrors: [{ broker: 'b:1', error: 'ECONNREFUSED' }] }),
    ];
    fc.assert(
      fc.property(
        fc.constantFrom(...blindings),
        fc.uniqueArray(fc.integer({ min: due - 3, max: due + 6 }), { minLength: 1 }),
        (blind, minutes) => {
          const changed = structuredClone(samples);
          for (const minute of minutes) blind(changed[minute]);
          const given = answers(config, changed);
          expect(minutes.flatMap((minute) => given[minute].action ?? [])).toEqual([]);
        },
      ),
      { seed: 7, numRuns: 25 },
    );
  },
);
