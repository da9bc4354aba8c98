import fc from 'fast-check';
import { parseConfig } from '../../functions/config/parse';
import { warnings } from '../../functions/config/warnings';
import { ConfigError, describeProblem } from '../../functions/fields/problems';

const MINUTE = 60_000;
const main = { bootstrap: 'kafka:9092' };
const target = { ecs: { cluster: 'apps', service: 'billing' } };
const standby = { group: 'billing-standby', target: { ecs: { cluster: 'apps', service: 'standby' } } };
const catchUp = (changes = {}) => ({ catchUp: { reorderTolerant: ['orders'], standby: { ...standby, ...changes } } });

const withRule = (rule = {}, top = {}) => ({ clusters: { main }, groups: [{ match: 'billing', ...rule }], ...top });
const withCluster = (cluster) => withRule({}, { clusters: { main: { ...main, ...cluster } } });
const withMatches = (...matches) => withRule({}, { groups: matches.map((match) => ({ match })) });
const ruleOf = (rule, top = {}) => parseConfig(withRule(rule, top)).groups[0];

describe('defaults', () => {
  test('the smallest configuration observes growth over ten minutes, sampled every minute', () => {
    expect(parseConfig(withRule())).toStrictEqual({
      name: 'lagwarden',
      metricNamespace: 'Lagwarden',
      clusters: {
        main: { name: 'main', bootstrap: ['kafka:9092'], shards: 1, sampleEveryMs: MINUTE, maxConcurrentActions: 3 },
      },
      groups: [
        {
          id: 'main/billing',
          cluster: 'main',
          match: 'billing',
          pattern: false,
          growth: 10_000,
          windowMs: 10 * MINUTE,
          maxTimeLagMs: 10 * MINUTE,
          topics: [],
          offsetReset: 'latest',
          metrics: 'rule',
          mode: 'observe',
          actions: {},
          playbook: {},
          timeouts: { stopMs: 3 * MINUTE, startMs: 5 * MINUTE, settleMs: 2 * MINUTE, holdMs: 15 * MINUTE },
          notify: ['default'],
        },
      ],
      channels: { default: { emails: [], format: 'text', notices: true } },
      watchdog: { emails: [] },
      logRetentionDays: 30,
    });
  });

  test('every action has limits, and those of scale and skip follow the window', () => {
    const parameter = { parameter: '/billing/profile', value: 'fast' };
    const skip = { dropTolerant: 'clicks', whenOlderThan: '15m' };
    const actions = { scale: { maxTasks: 8 }, restart: {}, boost: parameter, degrade: parameter, skip, ...catchUp() };
    expect(ruleOf({ window: '20m', target, actions }).actions).toEqual({
      scale: { maxTasks: 8, drainWithinMs: 20 * MINUTE, cooldownMs: 10 * MINUTE, perDay: 12 },
      restart: { cooldownMs: 30 * MINUTE, perDay: 3 },
      boost: { ...parameter, restart: false, cooldownMs: 15 * MINUTE, perDay: 6 },
      degrade: { ...parameter, restart: false, cooldownMs: 15 * MINUTE, perDay: 6 },
      catchUp: {
        reorderTolerant: ['orders'],
        standby: {
          group: 'billing-standby',
          tasks: 1,
          target: { type: 'ecs', cluster: 'apps', service: 'standby', autoScaling: false },
        },
        cooldownMs: 60 * MINUTE,
        perDay: 2,
      },
      skip: { dropTolerant: ['clicks'], whenOlderThanMs: 15 * MINUTE, keepMs: 0, cooldownMs: 20 * MINUTE, perDay: 4 },
    });
  });

  test('settling takes a fifth of the window, and at least two samples', () => {
    expect(ruleOf({ window: '30m' }).timeouts.settleMs).toBe(6 * MINUTE);
    expect(ruleOf({ window: '50s' }, { sampleEvery: '10s' }).timeouts.settleMs).toBe(20_000);
  });

  test('the hold stays above longer stops and starts', () => {
    expect(ruleOf({ timeouts: { stop: '10m', start: '10m' } }).timeouts.holdMs).toBe(25 * MINUTE);
  });

  test("the watchdog writes to the default channel's addresses, and PagerDuty gets no notices", () => {
    const channels = { default: { emails: 'a@example.com, b@example.com' }, night: { format: 'PagerDuty' } };
    const config = parseConfig(withRule({}, { channels }));
    expect(config.watchdog).toEqual({ emails: ['a@example.com', 'b@example.com'] });
    expect(config.channels.night).toEqual({ emails: [], format: 'pagerduty', notices: false });
  });

  test.each([
    [{}, undefined],
    [{ tls: true }, {}],
    [{ tls: { caSecret: 'ca' } }, { caSecret: 'ca' }],
    [{ auth: { plain: { secret: 'login' } } }, {}],
    [{ auth: { plain: { secret: 'login' } }, tls: 'no' }, undefined],
  ])('a cluster with %j has the TLS settings %j', (cluster, tls) => {
    expect(parseConfig(withCluster(cluster)).clusters.main.tls).toEqual(tls);
  });

  test("SCRAM is SHA-512 unless told, in our words or in Kafka's", () => {
    const mechanismOf = (mechanism) =>
      parseConfig(withCluster({ auth: { scram: { secret: 's', mechanism } } })).clusters.main.auth;
    expect(mechanismOf(undefined)).toEqual({ type: 'scram', secret: 's', mechanism: 'sha-512' });
    expect(mechanismOf('SCRAM-SHA-256')).toMatchObject({ mechanism: 'sha-256' });
  });

  test('true enables an action, false does not, and an empty key counts as left out', () => {
    expect(Object.keys(ruleOf({ target, growth: null, actions: { restart: true, scale: false } }).actions)).toEqual([
      'restart',
    ]);
    expect(ruleOf({ actions: null }).actions).toEqual({});
  });

  test('names that objects inherit are ordinary names', () => {
    const config = parseConfig({ clusters: { constructor: main }, groups: [{ match: '__proto__' }, { match: 12 }] });
    expect(config.groups.map(({ id }) => id)).toEqual(['constructor/__proto__', 'constructor/12']);
  });
});

describe('a mistake is told with its key, its value and its fix', () => {
  const skip = (dropTolerant) => withRule({ target, actions: { skip: { dropTolerant, whenOlderThan: '5m' } } });
  const topicArn = 'arn:aws:sns:us-east-1:111122223333:pages';

  test.each([
    [null, 'the configuration is empty. Write a mapping with clusters and groups.'],
    [{ clusters: { main } }, 'groups is missing. List rules'],
    [withRule({}, { groups: [] }), 'groups is an empty list. Add a rule'],
    [withRule({}, { groups: ['billing'] }), 'groups[0] is "billing". Write a rule, as in { match: billing }.'],
    [withRule({}, { clusters: {} }), 'clusters is empty. Name a cluster'],
    [withRule({}, { clusters: { 'a/b': main } }), 'clusters["a/b"] is not a usable name. Start with a letter or digit'],
    [withRule({}, { clusters: JSON.parse('{"__proto__": {}}') }), 'clusters.__proto__ is not a usable name'],
    [withRule({}, { name: 'lag warden' }), 'name is "lag warden", which does not have the right form. Write a letter'],
    [withRule({}, { logRetentionDays: 10 }), 'logRetentionDays is 10. CloudWatch Logs takes only 1, 3, 5, 7, 14'],
    [withRule({}, { sampleEvery: '5s' }), 'sampleEvery is "5s", which is below the minimum of 10s.'],
    [withRule({}, { sampleEvery: '45s' }), 'sampleEvery is 45s, which no schedule can keep. Write 10s, 12s'],
    [withRule({}, { channels: { a: { topicArn }, b: { topicArn } } }), 'as in the channel a. A topic has one format'],
    [withRule({}, { channels: { a: { emails: ['nobody'] } } }), 'channels.a.emails[0] is "nobody"'],
    [
      withCluster({ bootstrap: 'kafka:port' }),
      'clusters.main.bootstrap[0] is "kafka:port", which is not a host and a port.',
    ],
    [
      withCluster({ shards: 65 }),
      'clusters.main.shards is 65, which is out of range. Write a whole number from 1 to 64',
    ],
    [withCluster({ tls: null }), 'clusters.main.tls is empty. Write true, false, or a mapping with caSecret.'],
    [
      withCluster({ auth: 'iam' }),
      'clusters.main.auth is "iam". Write exactly one of iam, plain, scram, mtls or oauth',
    ],
    [
      withCluster({ auth: { plain: { secret: 'a' }, mtls: { secret: 'b' } } }),
      'auth has plain and mtls. Write exactly one',
    ],
    [withCluster({ auth: { mtls: { secret: 'a' } }, tls: false }), 'tls is false, but mtls works only over TLS.'],
    [withRule({ max_time_lag: '5m' }), 'groups[0].max_time_lag is not a known key. The nearest is maxTimeLag;'],
    [withRule({ window: 600 }), 'groups[0].window is 600, which has no unit. Write a duration such as'],
    [withRule({ window: '4m' }), 'window is 4m, which holds fewer than five samples taken every 1m. Write at least 5m'],
    [withRule({ stallAfter: '119s' }), 'which is shorter than two samples taken every 1m. Write at least 2m'],
    [withRule({ stallAfter: '15m', commitEvery: '15m' }), 'groups[0].stallAfter is 15m, but commitEvery is 15m'],
    [withRule({}, { groups: [{ match: '*' }, { match: 'test-*', ignore: true }] }), 'Move this rule above that one'],
    [withRule({ growth: -1 }), 'groups[0].growth is -1, which is out of range.'],
    [
      withRule({ mode: 'automatic' }),
      'mode is "automatic", which is not known (the nearest is auto). Write observe, manual or auto.',
    ],
    [withRule({ match: [] }), 'groups[0].match is an empty list. Write a group id'],
    [withRule({ match: 'billing ' }), 'match is "billing ", which begins or ends with a space'],
    [withRule({ match: '“*”' }), 'is in typographic quotes'],
    [withRule({ cluster: 'toString' }), 'groups[0].cluster is "toString", which is not under clusters. Write main.'],
    [
      withRule({}, { clusters: { main, other: main } }),
      'cluster is missing, and there are several clusters. Write main or other.',
    ],
    [withRule({ notify: 'payments' }), 'notify has "payments", which is not under channels.'],
    [
      withRule({ runbook: 'javascript:alert(1)' }),
      'runbook is "javascript:alert(1)", which does not have the right form.',
    ],
    [
      withRule({ timeouts: { hold: '8m' } }),
      'timeouts.hold is 8m, so the watchdog could call people during a sound action.',
    ],
    [withRule({ actions: { restart: {} } }), 'groups[0].target is missing, and restart needs one.'],
    [withRule({ target, actions: { restart: null } }), 'actions.restart is empty. Write true, false, or a mapping'],
    [withRule({ target, actions: { scale: true } }), 'actions.scale.maxTasks is missing.'],
    [
      withRule({ target: { ecs: { cluster: 'apps', service: '*' } } }),
      'target.ecs.service is "*", which is a pattern.',
    ],
    [withRule({ target: { ecs: { cluster: 'arn:aws:ecs:x', service: 'a' } } }), 'which is an ARN. Write its name'],
    [withRule({ playbook: { slowed: ['skip'] } }), 'playbook.slowed has skip, which this rule does not enable.'],
    [
      withRule({ target, actions: { restart: {} }, playbook: { unknown: 'restart' } }),
      'nothing is ever done to a group that is unknown',
    ],
    [skip(['click*']), 'dropTolerant[0] is "click*", which is a pattern. Write the exact name of each topic.'],
    [skip(['click.+']), 'which Kafka does not allow as the name of a topic'],
    [skip([]), 'dropTolerant is an empty list. List the topics'],
    [skip('a,'.repeat(501)), 'dropTolerant has 501 entries, and the limit is 500.'],
    [withMatches(...Array(5001).keys()), 'groups has 5001 entries, and the limit is 5000.'],
    [withMatches('*'.repeat(256)), 'is a glob of over 255 characters'],
    [withMatches('a', 'a'), 'groups[1].match is "a", as in groups[0]. Only the first applies'],
    [
      withMatches('*', 'a'),
      'groups[1].match is "a", but "*" in groups[0] matches first. Move this rule above that one.',
    ],
    [withMatches('a*', 'ab*'), 'groups[1].match is "ab*", but "a*" in groups[0] matches first.'],
    [
      withRule({ target, actions: catchUp({ group: 'billing' }) }),
      'standby.group is "billing", the main group itself.',
    ],
    [withRule({ target, actions: catchUp({ target }) }), 'standby.target is ecs/apps/billing, which runs "billing".'],
    [
      withRule({ match: 'b*', target, actions: catchUp() }),
      'match is the pattern "b*", but a standby serves one group.',
    ],
    [
      withRule({}, { groups: ['a', 'b'].map((match) => ({ match, target, actions: catchUp() })) }),
      'is "billing-standby", which is also the standby of "b".',
    ],
    [
      withRule(
        {},
        {
          groups: [
            { match: 'a', target, actions: catchUp() },
            { match: '*', mode: 'auto', target, actions: { restart: {} } },
          ],
        },
      ),
      'is "billing-standby", on which the rule "*" may act.',
    ],
  ])('case %#', (input, message) => {
    expect(() => parseConfig(input)).toThrow(ConfigError);
    expect(() => parseConfig(input)).toThrow(message);
  });

  test('a password written where a secret should be named is not repeated', () => {
    const parse = () => parseConfig(withCluster({ auth: { plain: { secret: 'login', password: 'hunter2' } } }));
    expect(parse).toThrow('auth.plain.password is not a known key');
    expect(parse).not.toThrow('hunter2');
  });

  test('all mistakes are told at once', () => {
    expect(() => parseConfig(withRule({ growth: 'lots', windw: '5m', mod: 'auto' }))).toThrow(
      /growth.*\n.*windw.*\n.*mod /,
    );
  });

  test('rules that only overlap are fine', () => {
    expect(parseConfig(withMatches('a?', 'a*', '*b', '*')).groups).toHaveLength(4);
  });

  test('whatever stands at a key, the outcome is a configuration or a message of ours', () => {
    const ruleKey = fc.constantFrom(
      'match',
      'growth',
      'window',
      'target',
      'actions',
      'playbook',
      'notify',
      'ceiling',
      'topics',
    );
    const topKey = fc.constantFrom('clusters', 'groups', 'channels', 'vpc', 'watchdog', 'name');
    const input = fc.oneof(
      fc.tuple(ruleKey, fc.jsonValue()).map(([key, value]) => withRule({ [key]: value })),
      fc.tuple(topKey, fc.jsonValue()).map(([key, value]) => withRule({}, { [key]: value })),
    );
    const property = fc.property(input, (given) => {
      try {
        parseConfig(given);
      } catch (error) {
        expect(error).toBeInstanceOf(ConfigError);
        for (const { message } of error.problems) expect(message).toMatch(/^(is|has) /);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('warnings', () => {
  const channels = { default: { emails: ['oncall@example.com'] } };
  const warningsOf = (input) =>
    [...warnings(parseConfig({ channels, ...input }))].map((problem) => describeProblem(problem));

  const early = { scale: { maxTasks: 8, early: true } };

  test('settings that go together have none', () => {
    const limits = { wake: 'never', minLag: 100, ceiling: { lag: 100 }, stallAfter: '2m', habits: false };
    const groups = [
      { match: 'test-*', ignore: true },
      { match: 'billing', mode: 'auto', target, actions: early, ...limits },
    ];
    expect(warningsOf(withRule({}, { groups }))).toEqual([]);
  });

  test('a complete configuration has none', () => {
    expect(warningsOf(withRule({ match: 'billing.*' }))).toEqual([]);
  });

  test.each([
    [withRule({ mode: 'auto' }), 'groups[0].mode is auto, but the rule has no actions'],
    [
      withRule(
        {},
        { groups: [{ match: 'billing', ignore: true, mode: 'auto', target, actions: early }, { match: '*' }] },
      ),
      'groups[0].ignore is true, so nothing is watched or done, whatever is written for mode, target, actions.',
    ],
    [withRule({ ignore: true }), 'clusters.main has only rules that ignore'],
    [
      withRule({ wake: 'never', notify: 'duty' }, { channels: { ...channels, duty: { format: 'pagerduty' } } }),
      'groups[0].wake is never, and no channel under notify takes notices',
    ],
    [withRule({ minLag: 101, ceiling: { lag: 100 } }), 'minLag is 101, so the ceiling of 100 opens no incident'],
    [withRule({ mode: 'manual', target, actions: early }), 'scale.early is true, but in manual mode'],
    [
      withRule({ target, actions: early, playbook: { overloaded: [] } }),
      "the playbook's row for that does not start with scale",
    ],
    [withRule({ match: '^billing-.*' }), 'looks like a regular expression'],
    [withRule({ match: '*', mode: 'auto', target, actions: { restart: {} } }), 'acted on through one target'],
    [withRule({ cluster: 'main' }, { clusters: { main, spare: main } }), 'clusters.spare has no rule'],
    [withRule({}, { channels: {}, watchdog: channels.default }), 'channels.default has no emails or topicArn'],
    [withRule({}, { channels: { ...channels, duty: { format: 'pagerduty', notices: true } } }), 'never gets notices'],
    [withRule({}, { watchdog: { emails: [] } }), 'watchdog has no emails or topicArn'],
    [withCluster({ auth: { iam: { clusterArn: 'arn:aws:kafka:...' } } }), 'is not a whole ARN'],
    [withCluster({ bootstrap: 'b-1.x.c2.kafka.us-east-1.amazonaws.com:9098' }), 'the one that MSK keeps for IAM'],
    [withCluster({ auth: { plain: { secret: 's' } }, tls: false }), 'crosses the network unencrypted'],
  ])('case %#', (input, message) => expect(warningsOf(input)).toEqual([expect.stringContaining(message)]));
});
