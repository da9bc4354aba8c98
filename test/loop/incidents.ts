// The two incidents. Each changes the traffic and then only watches, and throws if Lagwarden does not do its part.

import assert from 'node:assert/strict';
import type { ActionRecord } from '../../functions/model/ledger';
import { RULE_ALARMS } from '../../functions/model/names';
import type { OffsetRange } from '../../functions/model/snapshot';
import type { Ending } from '../../functions/model/status';
import { listIncidents } from '../../functions/store/incidents';
import { readLedgers } from '../../functions/store/ledgers';
import { targetKey } from '../../functions/targets';
import { waitFor } from '../harness/wait';
import { type Group, latestStatuses, type Shop, TOPICS, USUAL_TASKS } from './shop';

const SURGE_RATE = 550;
const FLOOD_RATE = 1200;
const PATIENCE = { timeoutMs: 240_000, everyMs: 1000 };

/** Waits until Lagwarden has seen the usual traffic, which is what it will compare an incident with. */
export async function calm(shop: Shop): Promise<void> {
  await waitFor(
    'both groups to be seen healthy',
    async () => {
      const statuses = (await latestStatuses(shop.stack)).filter(({ group }) => group in shop.groups);
      const seen = statuses.filter(({ diagnosis, trend }) => diagnosis === 'healthy' && trend.length >= 3);
      return seen.length === Object.keys(shop.groups).length;
    },
    PATIENCE,
  );
}

/** Resolves once billing has been scaled out. */
export async function surge(shop: Shop): Promise<void> {
  const { service } = shop.groups.billing;
  await shop.producers.orders.set({ rate: SURGE_RATE });

  await alarmAndPage(shop, 'billing');
  await finished(shop, 'billing', 'scale');
  assert.ok(service.desired > USUAL_TASKS, 'billing was given no more tasks');
  assert.ok(service.desired <= TOPICS.orders.partitions, 'billing was given tasks that can get no partition');
}

export async function surgeDrains(shop: Shop): Promise<void> {
  const { service } = shop.groups.billing;
  await closed(shop, 'billing', 'drained');
  assert.ok(service.desired > USUAL_TASKS, 'billing lost its tasks while the surge was still on');
}

async function surgeEnds(shop: Shop): Promise<void> {
  const { service, tasks } = shop.groups.billing;
  await shop.producers.orders.set({ rate: TOPICS.orders.rate });
  await waitFor('billing to give its tasks back', () => service.desired === USUAL_TASKS, PATIENCE);
  await shop.producers.orders.set({ rate: 0 });
  const { sent } = shop.producers.orders;
  await waitFor('every order to be read', () => sent.without(tasks.processed).length === 0, PATIENCE);
}

async function flood(shop: Shop): Promise<void> {
  const { clicks, payments } = shop.producers;
  const { service, tasks } = shop.groups.checkout;
  await clicks.set({ rate: FLOOD_RATE });

  await alarmAndPage(shop, 'checkout');
  await waitFor('checkout to be stopped for a skip', () => service.history.some(({ desired }) => desired === 0), {
    ...PATIENCE,
    everyMs: 100,
  });
  await clicks.set({ rate: TOPICS.clicks.rate });
  const { ranges = [] } = await finished(shop, 'checkout', 'skip');
  assert.deepEqual([...new Set(ranges.map(({ topic }) => topic))], ['clicks']);
  assert.equal(service.desired, USUAL_TASKS, 'checkout was not started again');

  await closed(shop, 'checkout', 'skipped');
  await Promise.all([clicks.set({ rate: 0 }), payments.set({ rate: 0 })]);
  await waitFor('every payment to be read', () => payments.sent.without(tasks.processed).length === 0, PATIENCE);
  await waitFor(
    'every click outside the reported ranges to be read',
    () => {
      assert.deepEqual(lines(clicks.sent.without(tasks.processed)), lines(ranges));
      return true;
    },
    PATIENCE,
  );
}

/** The flood begins as soon as the surge has been answered, so that the two recoveries overlap. */
export async function playBoth(shop: Shop): Promise<void> {
  await calm(shop);
  await surge(shop);
  await Promise.all([surgeDrains(shop).then(() => surgeEnds(shop)), flood(shop)]);
}

async function alarmAndPage({ stack }: Shop, group: Group): Promise<void> {
  const name = stack.alarmName(group, 'LagGrowth');
  const fired = () => stack.aws.alarms.history.some(({ alarm, to }) => alarm === name && to === 'ALARM');
  await waitFor(`the alarm ${name}`, fired, PATIENCE);
  await waitFor(
    `a page about ${group}`,
    () => stack.pages().some(({ subject }) => subject?.includes(`main/${group}`)),
    PATIENCE,
  );
}

async function finished({ stack }: Shop, group: Group, type: 'scale' | 'skip'): Promise<ActionRecord> {
  const key = targetKey({ type: 'ecs', cluster: 'shop', service: group, autoScaling: false });
  const action = await waitFor(
    `a ${type} of ${group}`,
    async () =>
      (await readLedgers(stack.table)).get(key)?.actions.find((each) => each.plan.type === type && each.finished),
    PATIENCE,
  );
  assert.equal(action.finished?.outcome, 'done', action.finished?.sentence);
  return action;
}

async function closed({ stack }: Shop, group: Group, ending: Ending): Promise<void> {
  const close = await waitFor(
    `the incident of ${group} to close`,
    async () => (await listIncidents(stack.table, { cluster: 'main', group, limit: 1 }))[0]?.latest.incident?.closed,
    PATIENCE,
  );
  assert.equal(close.ending, ending);
  const told = () =>
    stack.pages().some(({ subject }) => subject?.startsWith('[CLOSED]') && subject.includes(`main/${group}`));
  await waitFor(`people to hear that the incident of ${group} is over`, told, PATIENCE);
  const alarms = RULE_ALARMS.map((metric) => stack.alarmName(group, metric));
  await waitFor(
    `the alarms of ${group} to end`,
    () => alarms.every((name) => stack.aws.alarms.state(name) === 'OK'),
    PATIENCE,
  );
}

function lines(ranges: readonly OffsetRange[]): string[] {
  return ranges.map(({ topic, partition, from, to }) => `${topic}/${partition} ${from}-${to}`).sort();
}
