import type { Parameters } from '../../functions/aws/parameters';
import { parseConfig } from '../../functions/config/parse';
import type { GuardDependencies } from '../../functions/deploy/dependencies';
import { runStep } from '../../functions/deploy/guard';
import { targetsLosingPermissions } from '../../functions/deploy/permissions';
import type { Deployment } from '../../functions/model/deployment';
import { readDeployment } from '../../functions/store/deployment';
import { readLedgerItem, readLedgerItems, readLedgers, writeLedgerItem } from '../../functions/store/ledgers';
import { MemoryTable } from '../../functions/store/memory-table';

const ecs = (service: string, autoScaling = false) => ({ ecs: { cluster: 'apps', service, autoScaling } });
const rule = (match: string, rest: object = {}) => ({
  match,
  mode: 'auto',
  target: ecs(match),
  actions: { scale: { maxTasks: 8 } },
  ...rest,
});
const written = (...groups: object[]) => ({ name: 'shop', clusters: { main: { bootstrap: 'b:9092' } }, groups });

const TOPIC = 'arn:aws:sns:eu-west-1:111122223333:topic';
const STACK = { region: 'eu-west-1', watchdogTopicArn: TOPIC, channelTopicArns: { default: TOPIC } } as never;
const BOTH = written(rule('billing'), rule('search'));
const BILLING_OBSERVES = written(rule('billing', { mode: 'observe' }), rule('search'));

/** A stack that has been deployed, with a remediator that returns overrides unless it is told otherwise. */
class World implements GuardDependencies {
  readonly table = new MemoryTable();
  rules = '';
  time = 0;
  rollingBack = false;
  remediator: 'works' | 'refuses' | 'crashes' = 'works';
  /** For each invocation, what was asked, and the rules' modes as the remediator found them. */
  readonly asked: { targets?: readonly string[]; modes: string[] }[] = [];

  static async deployed(...lent: string[]): Promise<World> {
    const world = new World();
    await world.step('Create', 'BeforeUpdate', BOTH);
    await world.step('Create', 'Rules', BOTH);
    for (const service of lent) await world.write(service, true);
    return world;
  }

  step(request: Parameters<typeof runStep>[0], Step: string, rules: object, rest: object = {}): Promise<void> {
    this.rules = JSON.stringify(rules);
    return runStep(request, { Step, RulesHash: '', Values: [], Stack: STACK, ...rest } as never, this);
  }

  async write(service: string, lent: boolean, leasedUntil?: number): Promise<void> {
    const target = { type: 'ecs', ...ecs(service).ecs } as const;
    const loans = lent ? [{ kind: 'tasks', since: 0, original: 2, ours: 8, borrowers: [] } as const] : [];
    const lease = leasedUntil ? { owner: 'another run', until: leasedUntil } : undefined;
    const item = await readLedgerItem(this.table, target);
    await writeLedgerItem(this.table, { ...item, ledger: { ...item.ledger, loans }, lease });
  }

  async lent(): Promise<string[]> {
    return [...(await readLedgers(this.table))].filter(([, { loans }]) => loans.length > 0).map(([key]) => key);
  }

  async modes(): Promise<string[]> {
    return (await readDeployment(this.table)).config.groups.map(({ mode }) => mode);
  }

  async restore(_: Deployment, targets: readonly string[] | undefined) {
    this.asked.push({ targets, modes: await this.modes() });
    if (this.remediator === 'crashes') throw new Error('Task timed out');
    const held = [];
    for (const target of (await this.lent()).filter((key) => targets?.includes(key) ?? true)) {
      const leased = ((await readLedgerItems(this.table)).get(target)?.lease?.until ?? 0) > this.time;
      if (leased || this.remediator === 'refuses') held.push({ target, sentence: '6 tasks are still lent.' });
      else await this.write(target.split('/')[2], false);
    }
    return { restored: [], held };
  }

  isRollingBack = async () => this.rollingBack;
  now = () => this.time;
  sleep = async (ms: number) => {
    this.time += ms;
  };
}

describe('an update', () => {
  test('returns what it takes the permission to, behind a fence that the new rules lift', async () => {
    const world = await World.deployed('billing', 'search');
    const next = written(rule('billing', { actions: { restart: {} } }), rule('search'));
    await world.step('Update', 'BeforeUpdate', next);
    expect(world.asked).toEqual([{ targets: ['ecs/apps/billing'], modes: ['observe', 'auto'] }]);
    expect([await world.lent(), await world.modes()]).toEqual([['ecs/apps/search'], ['observe', 'auto']]);
    await world.step('Update', 'Rules', next);
    expect(await world.modes()).toEqual(['auto', 'auto']);
  });

  test('that takes no right away leaves overrides alone', async () => {
    const world = await World.deployed('billing');
    await world.step('Update', 'BeforeUpdate', written(rule('search'), rule('billing', { mode: 'manual', growth: 5 })));
    expect([world.asked, await world.lent()]).toEqual([[], ['ecs/apps/billing']]);
  });

  test('fails and names what cannot be returned, and the old rules act on', async () => {
    const world = await World.deployed('billing');
    world.remediator = 'refuses';
    await expect(world.step('Update', 'BeforeUpdate', BILLING_OBSERVES)).rejects.toThrow(
      '"lagwarden restore --execute --stack shop --region eu-west-1 --target ecs/apps/billing". ecs/apps/billing: 6 tasks are still lent.',
    );
    expect([world.asked.length, await world.modes()]).toEqual([3, ['auto', 'auto']]);
  });

  test("waits out another run's lease", async () => {
    const world = await World.deployed();
    await world.write('billing', true, 150_000);
    await world.step('Update', 'BeforeUpdate', BILLING_OBSERVES);
    expect([world.time, await world.lent()]).toEqual([150_000, []]);
  });

  test('gives up while its function still has time to reply', async () => {
    const world = await World.deployed();
    await world.write('billing', true, Number.MAX_SAFE_INTEGER);
    await expect(world.step('Update', 'BeforeUpdate', BILLING_OBSERVES)).rejects.toThrow('ecs/apps/billing');
    expect(world.time).toBeLessThan(12 * 60_000);
  });

  test('with a bad deploy-time value fails before anything changes', async () => {
    const world = await World.deployed('billing');
    const next = written(rule('billing', { target: ecs({ $deferred: 0 } as never) }));
    await expect(world.step('Update', 'BeforeUpdate', next, { Values: ['bill*'] })).rejects.toThrow(
      /service is "bill\*"/,
    );
    expect([world.asked, await world.modes()]).toEqual([[], ['auto', 'auto']]);
  });

  test('refuses a topic in another Region', async () => {
    const Stack = { ...(STACK as object), channelTopicArns: { chat: 'arn:aws:sns:us-east-2:111122223333:chat' } };
    await expect(new World().step('Create', 'Rules', BOTH, { Stack })).rejects.toThrow(/:chat is not in eu-west-1/);
  });
});

describe('a rollback', () => {
  test('lifts the fence of an update that failed further on', async () => {
    const world = await World.deployed('billing');
    await world.step('Update', 'BeforeUpdate', BILLING_OBSERVES);
    await world.step('Update', 'BeforeUpdate', BOTH);
    expect(await world.modes()).toEqual(['auto', 'auto']);
  });

  test('tries to return what is held, but is never failed', async () => {
    const world = await World.deployed('billing');
    Object.assign(world, { rollingBack: true, remediator: 'refuses' });
    await world.step('Update', 'BeforeUpdate', BILLING_OBSERVES);
    expect(world.asked).not.toEqual([]);
  });

  test('of a first deploy that stored nothing deletes every step', async () => {
    const world = new World();
    for (const step of ['BeforeDelete', 'Rules', 'BeforeUpdate']) await world.step('Delete', step, { not: 'valid' });
    expect(world.asked).toEqual([]);
  });
});

describe('a delete', () => {
  test('returns everything, also what no rule names any more', async () => {
    const world = await World.deployed('billing', 'forgotten');
    await world.step('Delete', 'BeforeDelete', BOTH);
    expect([world.asked, await world.lent()]).toEqual([[{ modes: ['observe', 'observe'] }], []]);
  });

  test('is stopped by a broken remediator only if something is held', async () => {
    const [idle, owing] = [await World.deployed(), await World.deployed('search')];
    idle.remediator = owing.remediator = 'crashes';
    await idle.step('Delete', 'BeforeDelete', BOTH);
    await expect(owing.step('Delete', 'BeforeDelete', BOTH)).rejects.toThrow(
      'ecs/apps/search: The remediator failed: Task timed out',
    );
  });
});

describe('a target loses permissions', () => {
  const boost = { parameter: 'a', value: 'on', restart: true };
  const skip = { dropTolerant: ['clicks', 'views'], whenOlderThan: '1m' };
  const catchUp = { reorderTolerant: ['orders'], standby: { group: 's', target: ecs('s') } };
  const actions = { boost, skip, catchUp };
  const before = rule('billing', { target: ecs('billing', true), actions });
  const changing = (change: object) => ({ actions: { ...actions, ...change } });

  test.each([
    ['its rule goes', { match: 'other', target: ecs('other') }, true],
    ['an action goes', changing({ skip: false }), true],
    ['autoScaling goes', { target: ecs('billing') }, true],
    ['the parameter changes', changing({ boost: { ...boost, parameter: 'b' } }), true],
    ['the restart goes', changing({ boost: { ...boost, restart: false } }), true],
    ['a topic goes', changing({ skip: { ...skip, dropTolerant: ['clicks'] } }), true],
    ['the standby changes', changing({ catchUp: { ...catchUp, standby: { group: 's', target: ecs('t') } } }), true],
    ['a topic is added', changing({ skip: { ...skip, dropTolerant: ['clicks', 'views', 'taps'] } }), false],
    ['an action is added', changing({ restart: {} }), false],
    ['a value changes', changing({ boost: { ...boost, value: 'high' } }), false],
  ])('or not, when %s', (_, change, loses) => {
    const [old, next] = [before, { ...before, ...change }].map((each) => parseConfig(written(each)));
    expect(targetsLosingPermissions(old, next)).toEqual(loses ? ['ecs/apps/billing'] : []);
  });
});
