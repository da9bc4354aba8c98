// The three incidents. Each changes the shop and then only watches, and throws if Lagwarden does not do its part.

import assert from 'node:assert/strict';
import { readJournal } from '../../functions/store/journal';
import { exact, plural } from '../../functions/wording/figures';
import type { Stack } from '../harness/aws/stack';
import { waitFor } from '../harness/wait';
import { latestStatuses } from '../loop/shop';
import type { Narrator } from './narrator';
import { DEAD_LETTER_TOPIC, EVENTS, GROUPS, type Group, type Shop } from './shop';

const PATIENCE = { timeoutMs: 240_000, everyMs: 2000 };

interface Setting {
  readonly shop: Shop;
  readonly stack: Stack;
  readonly narrator: Narrator;
  readonly bootstrap: string;
}

export async function playAll(setting: Setting): Promise<void> {
  const { shop, stack, narrator } = setting;
  const isCalm = ({ diagnosis, trend }): boolean => diagnosis === 'healthy' && trend.length >= 6;
  const allCalm = async (): Promise<boolean> =>
    (await latestStatuses(stack)).filter(isCalm).length === Object.keys(GROUPS).length;
  await waitFor('every group to be seen healthy', allCalm, PATIENCE);
  narrator.confirmed('All three groups are keeping up.');

  narrator.event(...(await Promise.all([EVENTS.surge(shop), EVENTS.slow(shop), EVENTS['bad-record'](shop)])));
  await Promise.all([surgeIsScaled(setting), slowdownIsPaged(setting), badRecordIsSetAside(setting)]);

  narrator.event(await EVENTS.calm(shop));
  await badRecordGoesBack(setting);
  const { billing, search } = shop;
  await waitFor('billing to give its tasks back', () => billing.service.desired === GROUPS.billing.tasks, PATIENCE);
  await waitFor("search's incident to close", () => labelsOf(stack, 'search').includes('CLOSED'), PATIENCE);
  assert.ok(!wasWoken(stack, 'billing'), 'somebody was woken for billing');
  assert.equal(search.service.history.length, 1, 'search was resized');
  narrator.confirmed('billing has given its tasks back, and search has caught up. Nobody was woken for the surge.');
}

async function surgeIsScaled({ shop, stack, narrator }: Setting): Promise<void> {
  await done(stack, 'billing', 'scale');
  narrator.confirmed(
    `billing was scaled from ${GROUPS.billing.tasks} to ${shop.billing.service.desired} tasks, with only a notice.`,
  );
  await waitFor("billing's incident to close", () => labelsOf(stack, 'billing').includes('CLOSED'), PATIENCE);
}

async function slowdownIsPaged({ shop, stack, narrator }: Setting): Promise<void> {
  await waitFor('a page about search', () => wasWoken(stack, 'search'), PATIENCE);
  assert.equal((await latestStatuses(stack)).find(({ group }) => group === 'search')?.diagnosis, 'slowed');
  assert.equal(shop.search.service.history.length, 1, 'search was resized');
  narrator.confirmed('search was paged and not scaled: more tasks would only load its database more.');
}

async function badRecordIsSetAside({ stack, narrator }: Setting): Promise<void> {
  const { ranges: [{ from, to }] = [] } = await done(stack, 'checkout', 'deadLetter');
  narrator.confirmed(`checkout runs again, with ${plural(to - from, 'record')} set aside in ${DEAD_LETTER_TOPIC}.`);
}

async function badRecordGoesBack({ shop, stack, narrator, bootstrap }: Setting): Promise<void> {
  const args = ['redrive', '--group', 'checkout', '--execute'];
  await narrator.step(`Running lagwarden ${args.join(' ')}`, () =>
    stack.cli([...args, '--bootstrap', bootstrap], { mayFail: false }),
  );
  const sent = shop.checkout.producer.sent.list();
  const allRead = (): boolean => {
    const processed = new Set(shop.checkout.tasks.processed.list().map(({ number }) => number));
    return sent.every(({ number }) => processed.has(number));
  };
  await waitFor('every payment to be processed', allRead, PATIENCE);
  narrator.confirmed(`All ${exact(sent.length)} payments have been processed, the bad one too. Nothing was lost.`);
}

async function done({ table }: Stack, group: Group, type: string) {
  const find = async () =>
    (await readJournal(table, { of: { cluster: 'main', group } })).find(
      ({ kind, plan }) => kind === 'outcome' && plan?.type === type,
    );
  const outcome = await waitFor(`a ${type} of ${group}`, find, PATIENCE);
  assert.equal(outcome.outcome, 'done', outcome.sentence);
  return outcome;
}

function labelsOf(stack: Stack, group: Group): string[] {
  return stack
    .pages()
    .flatMap(({ subject = '' }) => new RegExp(`^\\[(\\w+)\\] main/${group}:`).exec(subject)?.[1] ?? []);
}

function wasWoken(stack: Stack, group: Group): boolean {
  return labelsOf(stack, group).some((label) => label === 'PAGE' || label === 'UPDATE');
}
