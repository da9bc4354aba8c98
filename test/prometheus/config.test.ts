import { CfnWorkspace } from 'aws-cdk-lib/aws-aps';
import { parseConfig } from '../../functions/config/parse';
import { warnings } from '../../functions/config/warnings';
import { keyName } from '../../functions/fields/problems';
import { Lagwarden } from '../../infra';
import { blueprint } from '../../infra/blueprint/blueprint';
import { clusters, newStack, Synthesis } from '../infra/synthesis';

const url = 'https://prometheus.example.com/api/v1/write';
const WORKSPACE = 'https://aps-workspaces.us-east-2.amazonaws.com/workspaces/ws-0a1b/';
const parsed = (prometheus, more = {}) => parseConfig({ clusters, groups: [{ match: '*' }], prometheus, ...more });

test('a URL is enough', () => {
  expect(parsed({ url }).prometheus).toEqual({ url, series: 'partitions', labels: {} });
  expect(parsed({ url, auth: 'SigV4', labels: { tier: 1 } }).prometheus).toMatchObject({
    auth: 'sigv4',
    labels: { tier: '1' },
  });
});

test.each([
  [{}, 'prometheus.url is missing'],
  [{ url: 'prometheus:9090' }, 'Write a URL'],
  [{ url: 'http://prometheus:port/write' }, 'prometheus.url has no usable host and port'],
  [{ url, auth: 'basic' }, 'prometheus.auth is text, which is not shown here. Write sigv4, or { secret: NAME }.'],
  [{ url, auth: { secert: 'a' } }, 'The nearest is secret'],
  [{ url, series: 'all' }, 'Write partitions or totals.'],
  [{ url, labels: { 'team-name': 'a' } }, 'is not a label name'],
  [{ url, labels: { topic: 'a' } }, 'is a label that Lagwarden sets'],
  [{ url, labels: { env: '' } }, 'prometheus.labels.env is empty'],
])('%j is refused: %s', (prometheus, words) => {
  expect(() => parsed(prometheus)).toThrow(words);
});

test.each(['https://me:hunter2@example.com/write', 'me:hunter2@example.com', 'https://me:hunter2/x@example.com'])(
  'the login in %s is refused, and not repeated',
  (given) => {
    expect(() => parsed({ url: given })).toThrow(/^(?!.*hunter2).*prometheus\.url/s);
  },
);

test('a token that is pasted as auth is refused, and not shown', () => {
  expect(() => parsed({ url, auth: 'Bearer hunter2' })).toThrow(/^(?!.*hunter2).*prometheus\.auth.*secret: NAME/s);
});

test('instance may be replaced only while it need not tell clusters apart', () => {
  const prometheus = { url, labels: { instance: 'exporter:9308' } };
  expect(parsed(prometheus).prometheus.labels).toEqual(prometheus.labels);
  const two = { clusters: { ...clusters, other: clusters.main }, groups: [{ cluster: 'main', match: '*' }] };
  expect(() => parsed(prometheus, two)).toThrow("keeps the clusters' series apart");
});

test.each([
  [{ url: `${WORKSPACE}api/v1/remote_write`, auth: 'sigv4' }, {}, []],
  [{ url: 'http://127.0.0.1:9090/write', auth: { secret: 'a' } }, {}, []],
  [{ url: 'http://example.com/write', auth: { secret: 'a' } }, {}, ['prometheus.url']],
  [{ url, auth: 'sigv4' }, {}, ['prometheus.url']],
  [{ url: WORKSPACE }, {}, ['prometheus.url', 'prometheus.auth']],
  [{ url }, { sampleEvery: '5m', groups: [{ match: '*', window: '1h' }] }, ['clusters.main']],
])('%j with %j warns of %j', (prometheus, more, keys) => {
  const found = [...warnings(parsed(prometheus, more))].map(({ path }) => keyName(path));
  expect(found.filter((key) => !/^(channels|watchdog)/.test(key))).toEqual(keys);
});

test('only the sampler is granted anything, and only what its login needs', () => {
  const grants = (prometheus) =>
    Object.entries(blueprint(parsed(prometheus)).roles).flatMap(([role, all]) =>
      all.map(({ actions, resources }) => `${role} ${actions} ${resources}`),
    );
  const added = (prometheus) => grants(prometheus).filter((grant) => !grants(undefined).includes(grant));
  expect([added({ url }), added({ url, auth: 'sigv4' })]).toEqual([[], []]);
  expect(added({ url: `${WORKSPACE}api/v1/remote_write`, auth: 'sigv4' })).toEqual([
    'sampler aps:RemoteWrite arn:aws:aps:us-east-2:<account-id>:workspace/ws-0a1b',
  ]);
  expect(added({ url, auth: { secret: 'login' } })).toEqual([
    'sampler kms:Decrypt arn:aws:kms:*:*:key/*',
    'sampler secretsmanager:GetSecretValue arn:aws:secretsmanager:<stack-region>:<account-id>:secret:login-??????',
  ]);
});

test('the construct takes a workspace of the same stack', () => {
  const stack = newStack();
  const given = `${new CfnWorkspace(stack, 'Metrics').attrPrometheusEndpoint}api/v1/remote_write`;
  const prometheus = { url: given, auth: 'sigv4', series: 'totals', labels: { region: stack.region } } as const;
  new Lagwarden(stack, 'Lag', { clusters, groups: [{ match: '*' }], prometheus });
  const endpoint = WORKSPACE.replace('us-east-2', 'eu-west-1');
  const synthesis = new Synthesis(stack, { 'Metrics.PrometheusEndpoint': endpoint });
  expect(synthesis.allowed('Sampler', 'aps:RemoteWrite')).toEqual([
    'arn:aws:aps:eu-west-1:111122223333:workspace/ws-0a1b',
  ]);
  expect(synthesis.config.prometheus).toEqual({
    ...prometheus,
    url: `${endpoint}api/v1/remote_write`,
    labels: { region: 'eu-west-1' },
  });
});
