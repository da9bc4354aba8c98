// The deployed stack, a real broker and a real control plane, with RBAC on and only what `lagwarden rbac` prints.

import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { parseConfig } from '../../functions/config/parse';
import { checkKubernetes } from '../../functions/doctor/kubernetes-checks';
import { openTarget } from '../../functions/targets/drivers';
import { kubernetesClient } from '../../functions/targets/kubernetes/client';
import { accessEntryPlans } from '../../infra/blueprint/access-entries';
import { lagwarden } from '../cli/lagwarden';
import { expectCallsAllowed } from '../harness/aws/permissions';
import { startKubernetes } from '../harness/kubernetes/control-plane';
import { startEksAuthenticator } from '../harness/kubernetes/eks-authenticator';
import { BROKEN_IMAGE, Kubelet } from '../harness/kubernetes/kubelet';
import { manifestOf } from '../harness/kubernetes/manifests';
import { waitFor } from '../harness/wait';
import { PATIENTLY, SELDOM } from '../remediation/deployed/scene';
import { proveAtOnce } from '../remediation/deployed/stage';
import { configFile } from './config-file';
import { KubernetesStage, NAMESPACE, POD_CAPACITY, USUAL_RATE, Workload } from './workload';

jest.setTimeout(900_000);

const HPAS = `/apis/autoscaling/v2/namespaces/${NAMESPACE}/horizontalpodautoscalers`;
const BUDGETS = `/apis/policy/v1/namespaces/${NAMESPACE}/poddisruptionbudgets`;

const stage = new KubernetesStage();
const scaling = { rule: { actions: { scale: { maxTasks: 3, drainWithin: '30s' } } } };
const skipping = (group: string) => ({ skip: { dropTolerant: [group], whenOlderThan: '1h' } });
const surge = new Workload(stage, 'surge', scaling);
const underHpa = new Workload(stage, 'under-hpa', scaling);
const hung = new Workload(stage, 'hung', { replicas: 3, rule: { actions: { restart: {} } } });
const broken = new Workload(stage, 'broken', {
  backlog: 600,
  rule: { mode: 'manual', actions: { scale: { maxTasks: 3 }, restart: {}, ...skipping('broken') } },
});
const killed = new Workload(stage, 'killed', {
  kind: 'StatefulSet',
  backlog: 1500,
  rule: { mode: 'manual', actions: skipping('killed') },
});
const reverted = new Workload(stage, 'reverted', {
  backlog: 1500,
  rule: { mode: 'manual', actions: skipping('reverted') },
});
const scenes = [surge, underHpa, hung, broken, killed, reverted];

const accessEntries = [];
let authenticator: Awaited<ReturnType<typeof startEksAuthenticator>>;
const send = (method: string, path: string, body?: object) => stage.kubernetes.send(method, path, body);
const apply = (input: string) => stage.kubernetes.kubectl(['apply', '-f', '-'], { input });
async function rbac(config: object) {
  const { stdout, stderr } = await lagwarden(['rbac', '--config', configFile({ sampleEvery: '10s', ...config })]);
  expect(stderr).toBe('');
  return stdout;
}

beforeAll(async () => {
  authenticator = await startEksAuthenticator('prod-cluster', accessEntries);
  const starting = startKubernetes({ tokenWebhook: authenticator.url });
  await stage.open(scenes, async () => {
    stage.kubernetes = await starting;
    await send('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE } });
    stage.kubelet = new Kubelet(stage.kubernetes, NAMESPACE);
    const kubernetes = { prod: { server: stage.kubernetes.server, secret: 'k8s/prod' } };
    await apply(await rbac({ kubernetes, groups: scenes.map(({ rule }) => rule) }));
    const path = '/api/v1/namespaces/default/secrets/lagwarden-token';
    const { token, 'ca.crt': ca } = await waitFor('the token', async () => (await send('GET', path)).data);
    const secret = { Name: 'k8s/prod', SecretString: JSON.stringify({ token: atob(token), ca }) };
    await new SecretsManagerClient(stage.aws.clientConfig).send(new CreateSecretCommand(secret));
    return { kubernetes };
  });
});

afterAll(async () => {
  authenticator?.stop();
  await stage.kubelet?.stop();
  await Promise.all([stage.close(), stage.kubernetes?.stop()]);
});

async function scaledAndBack(scene: Workload, whileScaled = async () => {}) {
  await scene.calm();
  await scene.producer.set({ rate: 1.7 * POD_CAPACITY });
  expect(await scene.outcomeOf('scale')).toMatchObject({ outcome: 'done' });
  await waitFor('more pods', () => scene.consumers.running.length > 1, PATIENTLY);
  await whileScaled();
  await scene.producer.set({ rate: USUAL_RATE });
  await waitFor('the count to go back', async () => (await scene.replicas()) === 1, SELDOM);
  await scene.drain();
  expect(scene.missing).toEqual([]);
}

async function scaledUnderHpa() {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: underHpa.group };
  await send('POST', HPAS, { metadata: { name: underHpa.group }, spec: { scaleTargetRef, maxReplicas: 5 } });
  const minimum = async () => (await send('GET', `${HPAS}/${underHpa.group}`)).spec.minReplicas;
  await scaledAndBack(underHpa, async () => expect(await minimum()).toBeGreaterThan(1));
  expect(await minimum()).toBe(1);
}

async function evictedWithinBudget() {
  const selector = { matchLabels: { app: hung.group } };
  await send('POST', BUDGETS, { metadata: { name: hung.group }, spec: { selector, minAvailable: 3 } });
  await hung.calm();
  const [stuck, ...others] = await hung.pods();
  await hung.consumers.byAddress.get(stuck.ip).set({ hung: true });

  const refused = async () => JSON.stringify(await hung.invoke({ action: 'restart', execute: true }));
  const page = await waitFor('the page', () => hung.pages[0], PATIENTLY);
  expect(page.cause.join('\n')).toContain(`pod ${stuck.name}`);
  await waitFor('the budget to be named', async () => (await refused()).includes('PodDisruptionBudget'), SELDOM);
  expect(await hung.pods()).toEqual([stuck, ...others]);

  await send('PATCH', `${BUDGETS}/${hung.group}`, { spec: { minAvailable: 2 } });
  const done = async () => (await hung.journal()).find(({ outcome }) => outcome === 'done');
  expect(await waitFor('the restart', done, SELDOM)).toMatchObject({
    reason: 'restarted',
    sentence: expect.stringContaining(stuck.name),
  });
  const after = await hung.pods();
  expect([after, after.length]).toEqual([expect.arrayContaining(others), 3]);
  expect(after).not.toContainEqual(stuck);
  await hung.drain();
  expect(hung.missing).toEqual([]);
}

async function failedRollout() {
  await broken.awaitPlan({ action: 'skip' });
  const containers = [{ name: 'consumer', image: BROKEN_IMAGE }];
  await broken.patch({ progressDeadlineSeconds: 2, template: { spec: { containers } } });
  await waitFor('the failure to be sampled', async () => (await broken.status()).service.failedDeployment, SELDOM);
  const { metadata } = await send('GET', broken.path);
  for (const request of [{ action: 'scale', tasks: 2 }, { action: 'restart' }, { action: 'skip' }]) {
    expect(await broken.invoke({ ...request, execute: true })).toMatchObject({
      status: 'refused',
      sentence: expect.stringContaining('progress deadline'),
    });
  }
  expect((await send('GET', broken.path)).metadata.generation).toBe(metadata.generation);
}

async function skippedThoughKilled() {
  await killed.awaitPlan({ action: 'skip' });
  const kill = stage.aws.inject({
    operation: 'PutItem',
    when: ({ input }) => input.Item.sk.S.endsWith('statefulset/killed') && killed.consumers.running.length === 0,
    effect: 'kill-before',
  });
  const skip = await killed.carryOut({ action: 'skip' });
  expect([skip.reason, kill.hits.length, await killed.replicas()]).toEqual(['skipped', 1, 1]);
  await killed.drain();
  expect(killed.missing).toEqual(skip.ranges);
}

async function yieldsToGitOps() {
  const annotations = { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/reverted' };
  await send('PATCH', reverted.path, { metadata: { annotations } });
  await reverted.awaitPlan({ action: 'skip' });
  const selfHeal = waitFor('the stop', async () => (await reverted.pods()).length === 0, {
    ...PATIENTLY,
    everyMs: 500,
  });
  const [skip] = await Promise.all([
    reverted.carryOut({ action: 'skip' }),
    selfHeal.then(() => reverted.patch({ replicas: 1 }, '/scale')),
  ]);
  expect(skip).toMatchObject({
    outcome: 'rolled-back',
    reason: 'gitops-reverted',
    sentence: expect.stringMatching(/Argo CD.*ignoreDifferences/),
  });
  await reverted.drain();
  expect([reverted.missing, await reverted.replicas()]).toEqual([[], 1]);
}

async function eksLogin() {
  const { server, ca } = stage.kubernetes;
  const target = { kubernetes: { cluster: 'prod', namespace: NAMESPACE, deployment: 'on-eks' } };
  const written = {
    name: 'eks',
    clusters: { main: { bootstrap: 'kafka:9092' } },
    kubernetes: { prod: { eks: 'prod-cluster', server, certificateAuthority: btoa(ca) } },
    groups: [{ match: 'on-eks', mode: 'auto', target, actions: { scale: { maxTasks: 4 } } }],
  };
  const config = parseConfig(written);
  await send('POST', `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`, manifestOf('Deployment', 'on-eks', 1));
  const credentialsOf = (role: string) => ({ accessKeyId: role, secretAccessKey: `secret of ${role}` });
  accessEntries.push(...accessEntryPlans(config).map(({ role, groups }) => ({ ...credentialsOf(role), groups })));
  const clientOf = (credentials: object) => kubernetesClient({ region: 'eu-west-1', credentials } as never);
  const [sampler, remediator] = ['sampler', 'remediator'].map((role) => clientOf(credentialsOf(role)));
  const doctor = async (client, checked = config) =>
    (await Promise.all(checkKubernetes(checked, 'remediator', Date.now() + 60_000, client))).flat().at(-1);

  expect(await doctor(remediator)).toMatchObject({ result: 'failed', fix: expect.stringContaining('lagwarden rbac') });
  await apply(await rbac(written));
  await waitFor('the Role', async () => (await doctor(remediator)).result === 'ok');
  expect(await doctor(sampler)).toMatchObject({ message: expect.stringContaining('may not patch deployments/scale') });
  expect(await doctor(clientOf({ ...credentialsOf('remediator'), secretAccessKey: 'another' }))).toMatchObject({
    message: expect.stringContaining('401'),
  });
  const untrusted = parseConfig(written);
  delete untrusted.groups[0].target.connection.certificateAuthority;
  expect(await doctor(remediator, untrusted)).toMatchObject({ message: expect.stringMatching(/certificate/) });

  const [reader, actor] = [sampler, remediator].map((kubernetes) =>
    openTarget(config.groups[0].target, { kubernetes } as never),
  );
  const change = await waitFor('the rollout', () => reader.planResize(2));
  await expect(reader.apply(change)).rejects.toMatchObject({ reason: 'target-cannot' });
  await waitFor('the resize', async () => (await actor.apply(change)) === 'done');
  expect((await reader.view()).desired).toBe(2);
  await expect(waitFor('a refusal', () => actor.planRestart()).then((intent) => actor.restart(intent))).rejects.toThrow(
    '403',
  );
}

proveAtOnce([
  { title: 'a surge is scaled and scaled back', prove: () => scaledAndBack(surge) },
  { title: "under an HPA, the HPA's minimum is raised and put back", prove: scaledUnderHpa },
  { title: 'one hung pod is named, and evicted alone once its disruption budget allows', prove: evictedWithinBudget },
  { title: 'a failed rollout refuses every action', prove: failedRollout },
  {
    title: 'a skip of a StatefulSet loses only what it reports, though the remediator is killed',
    prove: skippedThoughKilled,
  },
  { title: 'a skip yields when Argo CD resets replicas, and loses nothing', prove: yieldsToGitOps },
  { title: 'on EKS each role logs in with its own signature, and only the remediator may scale', prove: eksLogin },
]);

test('doctor finds the route, the login and each permission', async () => {
  const { findings } = JSON.parse((await stage.stack.cli(['doctor', '--json'])).stdout);
  const results = findings.filter(({ subject }) => subject === 'kubernetes prod').map(({ result }) => result);
  expect(results).toEqual(['ok', 'ok', 'ok']);
});

test('the deployed policies allowed every call', () => expectCallsAllowed(stage.aws));
