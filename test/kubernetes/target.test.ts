// What needs no control plane: the configuration, the printed Role, the construct, and servers that do not answer.

import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Cluster } from 'aws-cdk-lib/aws-eks';
import { parseAllDocuments } from 'yaml';
import { parseConfig } from '../../functions/config/parse';
import { KubernetesClient } from '../../functions/targets/kubernetes/client';
import { Lagwarden, Target } from '../../infra';
import { lagwarden } from '../cli/in-process';
import { line, orders, story, watch } from '../diagnosis/script';
import { clusters, fromFile, newStack, Synthesis } from '../infra/synthesis';
import { Estate as Sampled } from '../sampling/estate';
import { Estate } from '../simulator/estate';
import { configFile } from './config-file';

const kubernetes = { prod: { eks: 'prod-cluster' } };
const target = (more = {}) => ({ kubernetes: { cluster: 'prod', namespace: 'shop', deployment: 'billing', ...more } });
const written = (rule: object, more = {}) => ({
  clusters,
  kubernetes,
  groups: [{ match: 'billing', target: target(), ...rule }],
  ...more,
});

test.each([
  [written({ target: target({ cluster: 'prd' }) }), /cluster is "prd", which is not under kubernetes. Write prod/],
  [written({ target: target({ statefulSet: 'billing' }) }), /both of deployment and statefulSet/],
  [written({ target: target({ namespace: '../secrets' }) }), /namespace/],
  [written({}, { kubernetes: { prod: { server: 'http://k8s.example.com', secret: 's' } } }), /https URL/],
  [written({}, { kubernetes: { prod: { server: 'https://k8s.example.com' } } }), /needs eks, or server and secret/],
])('configuration %# is refused', (input, message) => expect(() => parseConfig(input)).toThrow(message));

test.each([
  ['observe', { scale: { maxTasks: 4 }, restart: {} }, []],
  ['auto', { restart: {} }, ['create pods/eviction']],
  ['auto', { restart: { onlyStuck: false } }, ['patch deployments billing']],
  [
    'manual',
    { skip: { dropTolerant: ['clicks'], whenOlderThan: '1h' } },
    ['patch deployments/scale billing', 'patch scaledobjects billing'],
  ],
])('in %s mode, for %j, the printed Roles allow only the writes that are needed', async (mode, actions, writes) => {
  const { text } = await lagwarden('rbac', '--config', configFile(written({ mode, actions })));
  const rules = parseAllDocuments(text).flatMap((document) => document.toJS().rules ?? []);
  const granted = rules.map(({ verbs, resources, resourceNames = [] }) =>
    [...verbs, ...resources, ...resourceNames].join(' '),
  );
  expect(granted.filter((each) => !/^(get|list) /.test(each))).toEqual(writes);
  expect(/CHANGE THE IMAGE/.test(text)).toBe(writes[0] === 'patch deployments billing');
});

describe('the stack', () => {
  const entries = (stack: Synthesis) =>
    stack
      .all('AWS::EKS::AccessEntry')
      .map(({ Properties }) => [
        Properties.ClusterName,
        ...Properties.KubernetesGroups.map((group) => group.split(':').at(-1)),
      ]);

  test('makes a reading access entry for the sampler, and an acting one for a remediator that may act', () => {
    const actions = { scale: { maxTasks: 4 } };
    const [acting, observing] = ['auto', 'observe'].map((mode) => fromFile(written({ mode, actions })));
    expect(entries(acting)).toEqual([
      ['prod-cluster', 'read'],
      ['prod-cluster', 'read', 'act'],
    ]);
    expect(entries(observing).flat()).not.toContain('act');
    expect(acting.allowed('Sampler', 'eks:DescribeCluster')).toEqual([expect.stringMatching(/cluster\/prod-cluster$/)]);
  });

  test('takes an EKS cluster of the CDK', () => {
    const stack = newStack();
    const cluster = Cluster.fromClusterAttributes(stack, 'Eks', { clusterName: 'prod-cluster' });
    new Lagwarden(stack, 'Lag', { clusters }).addGroup({
      match: 'billing',
      target: Target.kubernetes({ cluster, namespace: 'shop', deployment: 'billing' }),
    });
    expect(entries(new Synthesis(stack))).toEqual([
      ['prod-cluster', 'read'],
      ['prod-cluster', 'read'],
    ]);
  });

  test('lets the remediator stop an ECS task only where the rule asks', () => {
    const ecs = { ecs: { cluster: 'apps', service: 'billing' } };
    const allowed = (restart: object) =>
      fromFile(written({ mode: 'auto', target: ecs, actions: { restart } })).allowed('Remediator', 'ecs:StopTask');
    expect([allowed({}), allowed({ onlyStuck: true })]).toEqual([[], [expect.stringMatching(/task\/apps\/\*$/)]]);
  });
});

test('an API server that never answers costs only its own targets', async () => {
  const server = createServer((socket) => socket.unref()).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const estate = new Sampled(['billing', 'search'], [{ match: '*' }]);
  estate.config = parseConfig({
    clusters,
    kubernetes: { prod: { server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, secret: 'token' } },
    groups: [
      { match: 'billing', target: target() },
      { match: 'search', target: { ecs: { cluster: 'apps', service: 'search' } } },
    ],
  });
  estate.kubernetes = new KubernetesClient({
    secrets: { send: async () => ({ SecretString: '{"token": "t"}' }) },
  } as never);
  estate.ecs = {
    send: async () => ({ services: [{ serviceName: 'search', status: 'ACTIVE', desiredCount: 2, runningCount: 2 }] }),
  };
  await estate.run(1);
  server.close();
  expect((await estate.statuses()).map(({ lag, service }) => [lag, service?.desired])).toEqual([
    [0n, undefined],
    [0n, 2],
  ]);
});

describe('under KEDA', () => {
  const atZero = (produced: (minute: number) => number) =>
    watch(
      60,
      (minute) => {
        const partitions = orders(produced(minute)).map(({ end }) => ({
          end,
          committed: orders(Math.min(minute, 20))[0].end,
        }));
        const tasks = minute <= 20 ? 2 : 0;
        return line(
          minute,
          { orders: partitions },
          { members: tasks, services: { billing: { desired: tasks, autoscaler: 'KEDA' } } },
        );
      },
      { target: { kubernetes: { eks: 'prod', namespace: 'shop', deployment: 'billing' } } },
    );

  test('a group at zero is healthy while nothing waits, and not when records do', () => {
    const idle = atZero((minute) => Math.min(minute, 20));
    expect([story(idle), idle.at(-1).summary]).toEqual(['0 healthy', 'KEDA has scaled it to zero, and nothing waits.']);
    const waiting = atZero((minute) => minute);
    expect(waiting.at(-1)).toMatchObject({ diagnosis: 'no-consumers', summary: expect.stringContaining('KEDA keeps') });
    expect(waiting.slice(21).filter(({ summary }) => /keeping up/i.test(summary))).toEqual([]);
  });

  test('a skip pauses it for the stop, and comes back to the count from before', async () => {
    const estate = await Estate.with({ kind: 'keda', actions: ['skip'] });
    const { billing } = estate.workloads;
    estate.intercept = () => void billing.autoScale();
    expect(await estate.invoke({ group: 'billing', action: 'skip', execute: true })).toMatchObject({ status: 'done' });
    expect([billing.desired, billing.kubernetes.pausedAt]).toEqual([4, undefined]);
  });
});

test('a resize that Flux reverts is not made again, and the page says how to allow it', async () => {
  const estate = await Estate.with({ kind: 'kubernetes', actions: ['scale'] });
  const { billing } = estate.workloads;
  billing.kubernetes.labels = { 'kustomize.toolkit.fluxcd.io/name': 'shop' };
  for (let minute = 0; minute < 40; minute++) {
    await estate.tickFor(1);
    billing.setDesired(4);
  }
  expect(billing.changes).toBe(2);
  expect((await estate.journal()).findLast(({ kind }) => kind === 'decision').sentence).toMatch(
    /Flux manages it.*spec.ignore/,
  );
});
