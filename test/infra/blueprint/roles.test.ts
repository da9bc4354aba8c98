import { parseConfig } from '../../../functions/config/parse';
import { blueprint } from '../../../infra/blueprint/blueprint';
import type { RoleKind } from '../../../infra/blueprint/roles';

const MSK = 'arn:aws:kafka:eu-west-1:111122223333:cluster/events/uuid-1';
const msk = { main: { bootstrap: 'b-1.example.com:9098', auth: { iam: { clusterArn: MSK } } } };
const ecs = (service: string, autoScaling = false) => ({ ecs: { cluster: 'apps', service, autoScaling } });
const EVERY_ACTION = {
  scale: { maxTasks: 4 },
  restart: {},
  boost: { parameter: '/billing/boost', value: 'on' },
  degrade: { parameter: 'shed', value: 'on' },
  catchUp: { reorderTolerant: ['orders'], standby: { group: 'standby', target: ecs('standby') } },
  skip: { dropTolerant: ['clicks'], whenOlderThan: '15m' },
};

function grants(role: RoleKind, rule: object, rest: object = {}) {
  const groups = [{ match: 'billing', mode: 'auto', target: ecs('billing'), ...rule }];
  return blueprint(parseConfig({ clusters: msk, groups, ...rest })).roles[role];
}

/** Whatever is not known to be a read or Lagwarden's own business, as `action resource`. */
function writes(role: RoleKind, rule: object, rest?: object): string[] {
  const harmless = /^(logs|dynamodb|sns|kms):|:(Get|Describe|List|Connect|PutMetricData)/;
  return grants(role, rule, rest)
    .flatMap(({ actions, resources }) =>
      actions.filter((action) => !harmless.test(action)).flatMap((action) => resources.map((arn) => [action, arn])),
    )
    .map(([action, arn]) => `${action.split(':')[1]} ${arn.split(':').slice(5).join(':') || arn}`)
    .sort();
}

describe('writes', () => {
  const targets = {
    ecs: ecs('billing', true),
    mapping: { eventSourceMapping: { uuid: 'u-1' } },
    function: { function: { arn: 'arn:aws:lambda:eu-west-1:111122223333:function:k8s', workload: 'billing' } },
  };

  test.each(Object.entries(targets))('observe grants none, with every action enabled on a %s target', (_, target) => {
    expect(writes('remediator', { mode: 'observe', target, actions: EVERY_ACTION })).toEqual([]);
  });

  test.each(['sampler', 'widget'] as const)('the %s has none in auto mode', (role) => {
    expect(writes(role, { target: targets.ecs, actions: EVERY_ACTION })).toEqual([]);
  });

  const update = 'UpdateService service/apps/billing';
  test.each([
    ['no action', {}, []],
    ['scale', { scale: EVERY_ACTION.scale }, [update]],
    ['restart', { restart: {} }, [update]],
    ['boost', { boost: EVERY_ACTION.boost }, ['PutParameter parameter/billing/boost']],
    [
      'degrade with a restart',
      { degrade: { ...EVERY_ACTION.degrade, restart: true } },
      ['PutParameter parameter/shed', update],
    ],
    [
      'skip',
      { skip: EVERY_ACTION.skip },
      ['AlterGroup group/events/uuid-1/billing', 'ReadData topic/events/uuid-1/clicks', update],
    ],
    [
      'catchUp',
      { catchUp: EVERY_ACTION.catchUp },
      [
        'AlterGroup group/events/uuid-1/billing',
        'AlterGroup group/events/uuid-1/standby',
        'ReadData topic/events/uuid-1/orders',
        update,
        'UpdateService service/apps/standby',
      ],
    ],
  ])('%s gets exactly what it needs', (_, actions, expected) => {
    expect(writes('remediator', { actions })).toEqual(expected);
    expect(writes('remediator', { actions, mode: 'manual' })).toEqual(expected);
  });

  test('Auto Scaling may be changed only for a service that declares it, and an action that resizes', () => {
    const register = 'RegisterScalableTarget scalable-target/*';
    expect(writes('remediator', { target: targets.ecs, actions: { scale: { maxTasks: 4 } } })).toEqual([
      'DeleteAlarms *',
      'PutMetricAlarm *',
      register,
      update,
    ]);
    expect(writes('remediator', { target: targets.ecs, actions: { restart: {} } })).toEqual([update]);
  });

  test('the permissions on alarms that Auto Scaling asks of its caller can be used only through it', () => {
    const onAlarms = grants('remediator', { target: targets.ecs, actions: EVERY_ACTION }).filter(({ actions }) =>
      actions.some((action) => /PutMetricAlarm|DeleteAlarms/.test(action)),
    );
    expect(onAlarms.map(({ conditions }) => conditions)).toEqual([
      { StringEquals: { 'aws:CalledViaLast': 'application-autoscaling.amazonaws.com' } },
    ]);
  });

  test('other targets are named too', () => {
    expect(writes('remediator', { target: targets.mapping, actions: { scale: { maxTasks: 4 } } })).toEqual([
      'UpdateEventSourceMapping event-source-mapping:u-1',
    ]);
    expect(writes('remediator', { target: targets.function, actions: { boost: EVERY_ACTION.boost } })).toEqual([
      'InvokeFunction function:k8s',
      'PutParameter parameter/billing/boost',
    ]);
  });

  test('a cluster that does not use IAM gets no MSK permissions', () => {
    const all = grants('remediator', { actions: EVERY_ACTION }, { clusters: { main: { bootstrap: 'b:9092' } } });
    expect(all.flatMap(({ actions }) => actions).filter((action) => action.startsWith('kafka'))).toEqual([]);
  });

  test("a glob reaches the groups that it matches, and a group's name starts no policy variable", () => {
    const reset = (match: string) => writes('remediator', { match, actions: { skip: EVERY_ACTION.skip } })[0];
    expect(reset('click?-*')).toBe('AlterGroup group/events/uuid-1/click?-*');
    expect(reset(`a$b$\{aws:userid}`)).toBe(`AlterGroup group/events/uuid-1/a$b$\{$}{aws:userid}`);
  });

  test.each([
    ['a topic', { actions: { skip: { dropTolerant: ['click*'], whenOlderThan: '1m' } } }],
    ['a service', { target: ecs('bill?ng'), actions: { restart: {} } }],
    ['a standby', { actions: { catchUp: { ...EVERY_ACTION.catchUp, standby: { group: '*', target: ecs('s') } } } }],
    ['a parameter', { actions: { boost: { parameter: '/*', value: 'on' } } }],
  ])('a wildcard in the name of %s never reaches a policy', (_, rule) => {
    expect(() => grants('remediator', rule)).toThrow(/pattern|form/);
  });
});

test('each role writes only its own kinds of item, and nobody but the deploy writes the rules', () => {
  const keys = (role: RoleKind) =>
    grants(role, {})
      .filter(({ actions }) => actions.some((action) => /^dynamodb:(?!Get|BatchGet|Query)/.test(action)))
      .flatMap(({ conditions }) => conditions?.['ForAllValues:StringLike']['dynamodb:LeadingKeys'] ?? 'any');
  expect(keys('sampler')).toEqual(['shard*', 'incident*']);
  expect(keys('remediator')).toEqual(['ledger', 'journal*', 'pages*']);
  expect(keys('deploy-guard')).toEqual(['deployment']);
  expect(keys('widget')).toEqual([]);
});

test('the remediator may publish to people, and not to the topic that invokes it', () => {
  const publish = grants('remediator', {}).filter(({ actions }) => actions.includes('sns:Publish'));
  expect(publish.flatMap(({ resources }) => resources)).toEqual([
    '<the topic Channel-default>',
    '<the topic Watchdog>',
  ]);
});

test("a secret's name does not reach the secrets whose names start with it", () => {
  const clusters = { main: { bootstrap: 'b:9096', auth: { scram: { secret: 'kafka' } } } };
  const read = grants('sampler', {}, { clusters }).find(({ actions }) => actions[0].startsWith('secretsmanager'));
  expect(read?.resources).toEqual([expect.stringMatching(/:secret:kafka-\?{6}$/)]);
});

test('every wildcard that is allowed has its reason, and no action has one', () => {
  const rest = {
    clusters: { main: { ...msk.main, tls: { caSecret: 'ca' } } },
    vpc: { id: 'vpc-1', subnets: ['subnet-1'] },
    channels: { default: { topicArn: 'arn:aws:sns:eu-west-1:111122223333:pages' } },
  };
  const rule = { match: 'bill*', target: ecs('billing', true), actions: { skip: EVERY_ACTION.skip } };
  const all = (['sampler', 'remediator', 'widget', 'deploy-guard', 'scheduler'] as const).flatMap((role) =>
    grants(role, rule, rest),
  );
  const wide = all.filter(({ deny, resources }) => !deny && resources.some((resource) => resource.includes('*')));
  expect(wide.length).toBeGreaterThan(10);
  expect(wide.filter(({ wildcard }) => !wildcard)).toEqual([]);
  expect(all.flatMap(({ actions }) => actions).filter((action) => action.includes('*'))).toEqual([]);
});

test("only a rule that scales early by itself lets the sampler publish, and only to the alarms' topic", () => {
  const messaging = (mode: string, early: boolean) =>
    grants('sampler', { mode, actions: { scale: { maxTasks: 4, early } } }).flatMap(({ actions, resources }) =>
      actions.filter((action) => /^(sns|kms|lambda):/.test(action)).map((action) => `${action} ${resources}`),
    );
  expect(messaging('auto', true).sort()).toEqual([
    'kms:Decrypt <the key>',
    'kms:GenerateDataKey <the key>',
    'sns:Publish <the topic Alarms>',
  ]);
  expect([messaging('auto', false), messaging('manual', true), messaging('observe', true)]).toEqual([[], [], []]);
});
