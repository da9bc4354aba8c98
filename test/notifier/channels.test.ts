// The keys of PagerDuty and Slack channels, their secrets, and what they deploy. Nothing here opens a connection.

import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { resourcesOf } from '../../cli/commands/check/summary';
import { parseConfig } from '../../functions/config/parse';
import { addressOf } from '../../functions/model/channels';
import { credentialIn, serviceOf } from '../../functions/notify/notifier/services';
import { Lagwarden } from '../../infra';
import { blueprint, checkDeployable } from '../../infra/blueprint/blueprint';
import { resourceCount } from '../../infra/blueprint/stacks';
import { clusters, fromFile, newStack, Synthesis } from '../infra/synthesis';

const KEY = '0123456789abcdef0123456789abcdef';
const TOKEN = 'xYz0123456789abcdefghijk';
const WEBHOOK = `https://hooks.example.invalid/services/T01234567/B01234567/${TOKEN}`;

const written = (channels: object, more = {}) => ({ clusters, channels, groups: [{ match: '*' }], ...more });
const channel = (keys: object) => parseConfig(written({ team: keys })).channels.team;

function errorOf(attempt: () => unknown): string {
  try {
    attempt();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error('It was taken');
}

describe('a channel', () => {
  test('takes notices in Slack, and none in PagerDuty', () => {
    expect(channel({ slack: { secret: 's' } }).notices).toBe(true);
    expect(channel({ pagerduty: { secret: 's' } })).toMatchObject({ notices: false, format: 'pagerduty' });
  });

  test.each([
    [undefined, 'events.pagerduty.com'],
    ['EU', 'events.eu.pagerduty.com'],
  ])("in PagerDuty's region %s is addressed to %s", (region, host) => {
    const close = { kind: 'closed', deployment: 'lagwarden', thread: 'a' } as never;
    const requests = serviceOf(channel({ pagerduty: { secret: 's', region } })).requests(close, KEY);
    expect(requests.map(({ url }) => url)).toEqual([`https://${host}/v2/enqueue`]);
  });

  test('is another one to a deploy when its secret, region or kind changes', () => {
    const kinds = [{ format: 'pagerduty' }, { slack: { secret: 'a' } }, { pagerduty: { secret: 'a' } }];
    const others = [{ pagerduty: { secret: 'b' } }, { pagerduty: { secret: 'a', region: 'eu' } }];
    const same = { pagerduty: { secret: 'a', region: 'us' } };
    expect(new Set([...kinds, ...others, same].map((keys) => addressOf(channel(keys)))).size).toBe(5);
  });

  test.each([
    [{ slack: WEBHOOK }, 'team.slack is not a mapping. Store the webhook URL in Secrets Manager'],
    [{ slack: { secret: WEBHOOK } }, 'team.slack.secret looks like the webhook URL itself'],
    [{ slack: { secret: `T01234567/B01234567/${TOKEN}` } }, 'looks like the webhook URL itself'],
    [{ slack: { url: WEBHOOK } }, 'team.slack.url is not a known key'],
    [{ pagerduty: KEY }, 'team.pagerduty is not a mapping'],
    [{ pagerduty: { secret: KEY } }, 'team.pagerduty.secret looks like the integration key itself'],
    [{ pagerduty: { secret: 's', routingKey: KEY } }, 'routingKey is not a known key'],
    [{ pagerduty: {} }, 'team.pagerduty.secret is missing'],
    [{ pagerduty: { secret: 's', url: 'http://proxy.example.invalid' } }, 'url is not an https URL'],
    [{ pagerduty: { secret: 's', url: 'https://a.invalid', region: 'eu' } }, 'region is given beside url'],
    [{ pagerduty: { secret: 's' }, slack: { secret: 't' } }, 'team.slack is given beside pagerduty'],
    [{ slack: { secret: 's' }, emails: 'a@example.com' }, 'team.emails is given beside slack'],
    [{ slack: { secret: 's' }, format: 'json' }, 'team.format is json, but slack has a format of its own'],
  ])('%j is refused, and no secret is quoted', (keys, words) => {
    const error = errorOf(() => channel(keys));
    expect(error).toContain(words);
    expect(error).not.toMatch(new RegExp(`${KEY}|${TOKEN}`));
  });

  test.each(['default', 'absent', 'constructor'])('%s cannot be told of watchdog alarms by the notifier', (name) => {
    expect(() => parseConfig(written({}, { watchdog: { notify: name } }))).toThrow('is not a channel with pagerduty');
  });
});

describe.each([
  ['pagerduty', KEY, [WEBHOOK, KEY.slice(1), `${KEY}\n${KEY}`]],
  ['slack', WEBHOOK, [KEY, WEBHOOK.replace('https', 'http'), WEBHOOK.replace('//', '//a:b@'), `${WEBHOOK}\nmore`]],
])('the secret of %s', (kind, value, wrong) => {
  const read = (text: string) => credentialIn(text, serviceOf(channel({ [kind]: { secret: 'team/page' } })));

  test('reads the same however it was saved', () => {
    const saved = [value, `${value}\n`, `\uFEFF ${value}\r\n`, `"${value}"`, `{"any": "${value} ", "team": "a"}\n`];
    expect(saved.map(read)).toEqual(saved.map(() => value));
  });

  test.each([...wrong, '', `{"key": "${value}"`, `{"a": "${value}", "b": "${value}"}`])('is not %j', (text) => {
    expect(errorOf(() => read(text))).toMatch(
      /^The secret team\/page must hold an .{30,70}, and holds (none|several)$/,
    );
  });
});

describe('the stack', () => {
  const vpc = { id: 'vpc-1', subnets: 'subnet-1' };
  const login = { main: { ...clusters.main, auth: { scram: { secret: 'kafka' } } } };
  const channels = { default: { pagerduty: { secret: 'duty' } }, chat: { slack: { secret: 'chat' } }, mail: {} };
  const input = written(channels, { vpc, clusters: login });
  const [stack, before] = [fromFile(input), fromFile({ ...input, channels: { mail: {} } })];
  const secretsOf = (role: string) =>
    stack.allowed(role, 'secretsmanager:GetSecretValue').map((arn) => arn.split(':').at(-1));

  test('has no notifier until a channel needs one, and then loses no resource', () => {
    expect(JSON.stringify(before.templates)).not.toMatch(/notifier/i);
    expect(Object.keys(stack.resources)).toEqual(expect.arrayContaining(Object.keys(before.resources)));
  });

  test("runs the notifier outside the VPC, and lets it alone read the channels' secrets, and no others", () => {
    expect(stack.one('AWS::Lambda::Function', 'Notifier').Properties.VpcConfig).toBeUndefined();
    expect(secretsOf('Notifier')).toEqual(['chat-??????', 'duty-??????']);
    expect(['Sampler', 'Remediator'].flatMap(secretsOf)).toEqual(['kafka-??????', 'kafka-??????']);
  });

  test("keeps the notifier's permissions until the guard has closed the incidents", () => {
    const [policy] = stack.policies('Notifier');
    expect(stack.waitsFor(policy.id)).toContain(stack.one('Custom::LagwardenBeforeUpdate').id);
    const needed = [policy, stack.one('AWS::SNS::Subscription', 'NotifierFunctionNotifier')].map(({ id }) => id);
    expect([...stack.waitsFor(stack.one('Custom::LagwardenRules').id)]).toEqual(expect.arrayContaining(needed));
  });

  test('is as check counts it', () => {
    const config = parseConfig(input);
    for (const { type, count } of resourcesOf(config, blueprint(config))) {
      expect([type, stack.all(type).length]).toEqual([type, count]);
    }
    expect(Object.keys(stack.templates['Shop.template.json'].Resources)).toHaveLength(resourceCount(config, 0));
  });

  test('holds a PagerDuty and a Slack channel for each of a hundred teams', () => {
    const teams = Array.from({ length: 100 }, (_, team) => [
      [`duty-${team}`, { pagerduty: { secret: `pagerduty/team-${team}` } }],
      [`chat-${team}`, { slack: { secret: `slack/team-${team}` } }],
    ]);
    expect(() => checkDeployable(parseConfig(written(Object.fromEntries(teams.flat()))))).not.toThrow();
  });

  test("is made from props too, with the app's own secrets", () => {
    const scope = newStack();
    const lag = new Lagwarden(scope, 'Lag', {
      clusters,
      groups: [{ match: '*', notify: ['duty', 'chat'] }],
      channels: {
        duty: { pagerduty: { secret: new Secret(scope, 'Key'), region: 'eu' } },
        chat: { slack: { secret: Secret.fromSecretNameV2(scope, 'Webhook', 'chat') } },
      },
      watchdog: { notify: ['duty'] },
    });
    expect(() => lag.channelTopic('duty')).toThrow('goes to PagerDuty or Slack, and has no topic');
    expect(lag.notifierRole.node.path).toBe('Shop/Lag/Notifier/Role');
    const [key, webhook] = ['key-a1B2c3', 'chat'].map(
      (it) => `arn:aws:secretsmanager:eu-west-1:111122223333:secret:${it}`,
    );
    const synthesis = new Synthesis(scope, { Key: key });
    expect(synthesis.config.channels).toMatchObject({
      duty: { pagerduty: { secret: key, region: 'eu' } },
      chat: { slack: { secret: webhook } },
    });
    expect(synthesis.allowed('Notifier', 'secretsmanager:GetSecretValue').sort()).toEqual(
      [webhook, key].flatMap((arn) => [arn, `${arn}-??????`]),
    );
  });
});
