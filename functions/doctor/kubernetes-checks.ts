// The route to each Kubernetes cluster, the login, and each permission that the rules need there.

import pLimit from 'p-limit';
import { type ClusterAccess, clusterAccess } from '../config/rbac';
import type { Config } from '../model/config';
import { isRefusal } from '../model/refusal';
import { isAllowed } from '../targets/kubernetes/api';
import { ApiUnreachable, hasStatus, type KubernetesClient, kubernetesClient } from '../targets/kubernetes/client';
import type { Permission } from '../targets/kubernetes/permissions';
import { plural } from '../wording/figures';
import { listed } from '../wording/lists';
import { shellCommand } from '../wording/quoting';
import { attempt, type DoctorFinding, failed, ok } from './finding';

const CONCURRENT_CHECKS = 8;
const MAX_LISTED = 10;

type Role = 'sampler' | 'remediator';

export function checkKubernetes(
  config: Config,
  role: Role,
  deadline: number,
  client: KubernetesClient = kubernetesClient(),
): Promise<DoctorFinding[]>[] {
  return clusterAccess(config).map((cluster) => {
    const subject = `kubernetes ${cluster.name}`;
    return attempt('target', subject, deadline, async () => {
      const login = await checkLogin(subject, cluster, client);
      if (login.result !== 'ok') return login;
      const needed = role === 'sampler' ? cluster.read : [...cluster.read, ...cluster.act];
      const limit = pLimit(CONCURRENT_CHECKS);
      const allowed = await Promise.all(needed.map((each) => limit(isAllowed, client, cluster.connection, each)));
      const missing = needed.filter((_, index) => !allowed[index]).map(describe);
      if (missing.length === 0)
        return [login, ok('rights', subject, `It has all ${plural(needed.length, 'permission')}.`)];
      const command = shellCommand(['lagwarden', 'rbac', '--stack', config.name, '--cluster', cluster.name]);
      const fix = `Run "${command} | kubectl apply -f -".`;
      return [login, failed('rights', subject, `It may not ${listed(missing, MAX_LISTED)}.`, fix)];
    });
  });
}

async function checkLogin(
  subject: string,
  { connection }: ClusterAccess,
  client: KubernetesClient,
): Promise<DoctorFinding> {
  const { eks, secret } = connection;
  try {
    const { status } = await client.send<{ status: { userInfo: { username: string } } }>({
      connection,
      method: 'POST',
      path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      body: {},
    });
    return ok('target', subject, `The API server answers, and knows it as ${status.userInfo.username}.`);
  } catch (error) {
    const fail = (fix: string): DoctorFinding => failed('target', subject, (error as Error).message, fix);
    if (isRefusal(error, 'target-missing')) return fail("Correct the cluster's name.");
    if (hasStatus(error, 401)) {
      return fail(
        eks
          ? "Check that the cluster's authentication mode is API or API_AND_CONFIG_MAP, and that the stack's access entries are still there."
          : `Put a valid token in the secret ${secret}.`,
      );
    }
    if (!(error instanceof ApiUnreachable)) throw error;
    return fail(
      /certificate/i.test(error.message)
        ? "Give the CA that signed the server's certificate, and an address that the certificate names."
        : "Let the functions reach its port: through the cluster's security group for a private endpoint, or through NAT and its list of allowed addresses for a public one.",
    );
  }
}

function describe({ verb, resource, namespace, name }: Permission): string {
  return `${verb} ${resource} ${name ? `${namespace}/${name}` : `in ${namespace}`}`;
}
