// The sampler's reading of many Deployments from a real API server. It runs beside the snapshot, so a round is longer
// by no more than this.

import { parseConfig } from '../../functions/config/parse';
import { KubernetesClient } from '../../functions/targets/kubernetes/client';
import { readWorkloads } from '../../functions/targets/kubernetes/read';
import { startKubernetes } from '../harness/kubernetes/control-plane';
import { Kubelet } from '../harness/kubernetes/kubelet';
import { manifestOf } from '../harness/kubernetes/manifests';
import { waitFor } from '../harness/wait';
import { median, timed } from './contender';

export const WORKLOADS = 200;
const PODS = 3;
const ROUNDS = 11;

export async function readWorkloadsMs(): Promise<number> {
  const kubernetes = await startKubernetes();
  const kubelet = new Kubelet(kubernetes, 'default');
  try {
    const names = Array.from({ length: WORKLOADS }, (_, index) => `service-${index}`);
    for (const name of names)
      await kubernetes.send(
        'POST',
        '/apis/apps/v1/namespaces/default/deployments',
        manifestOf('Deployment', name, PODS),
      );
    const { groups } = parseConfig({
      clusters: { main: { bootstrap: 'kafka:9092' } },
      kubernetes: { prod: { server: kubernetes.server, secret: 'token' } },
      groups: names.map((match) => ({
        match,
        target: { kubernetes: { cluster: 'prod', namespace: 'default', deployment: match } },
      })),
    });
    const SecretString = JSON.stringify({ token: kubernetes.token, ca: kubernetes.ca });
    const client = new KubernetesClient({ secrets: { send: async () => ({ SecretString }) } } as never);
    const read = async (): Promise<number> => {
      const { ms, result } = await timed(() =>
        Promise.all(
          readWorkloads(
            groups.map(({ target }) => target),
            client,
          ),
        ),
      );
      const whole = result.flat().filter(([, { running }]) => running === PODS).length;
      if (whole !== WORKLOADS) throw new Error(`Only ${whole} workloads were read with all their pods.`);
      return ms;
    };
    await waitFor('every pod to run', read, { timeoutMs: 600_000, everyMs: 5000 });
    const times: number[] = [];
    while (times.length < ROUNDS) times.push(await read());
    return median(times);
  } finally {
    await kubelet.stop();
    await kubernetes.stop();
  }
}
