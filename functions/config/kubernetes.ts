// The `kubernetes` section, and joining each target to its cluster.

import type * as z from 'zod';
import { type Field, id, named, optional, section } from '../fields';
import { alternatives, type Problem, show } from '../fields/problems';
import { type Rule, standbyOf, type TargetConfig } from '../model/config';
import type { KubernetesConnection, KubernetesTarget } from '../model/kubernetes';
import { enablingAction } from '../model/plan';
import { kindOf } from '../targets';

export type KubernetesClusters = Readonly<Record<string, KubernetesConnection>>;

interface Written {
  readonly kubernetes?: KubernetesClusters;
  readonly groups: readonly Pick<Rule, 'target' | 'actions'>[];
}

export function kubernetesField(): Field<KubernetesClusters> {
  const cluster = section<KubernetesConnection>({
    eks: optional(id.eksName, "An EKS cluster in this account and Region. The functions' roles log in."),
    server: optional(id.apiServer, "The API server's address.", 'for `eks`, what EKS says'),
    certificateAuthority: optional(
      id.certificateAuthority,
      "The CA of `server`, as a kubeconfig's `certificate-authority-data`.",
      "the secret's, or the public CAs",
    ),
    secret: optional(id.secret, 'In place of `eks`: a secret with `token` and, for a private CA, `ca`.'),
  });
  return named(cluster, 'Name each cluster, as in { prod: { eks: prod-cluster } }.');
}

/** Gives each Kubernetes target its `connection`, in place. */
export function withConnections<Config extends Written>(written: Config, context: z.core.$RefinementCtx): Config {
  if (context.issues.length > 0) return written;
  const { kubernetes = {}, groups } = written;
  const problems = Object.entries(kubernetes).flatMap(([name, connection]) =>
    under(['kubernetes', name], connectionProblems(name, connection, kubernetes)),
  );
  for (const [index, rule] of groups.entries()) {
    const standby = ['actions', enablingAction('standby') ?? '', 'standby', 'target'];
    const found = [
      ...under(['target', 'kubernetes'], connect(rule.target, kubernetes)),
      ...under([...standby, 'kubernetes'], connect(standbyOf(rule as Rule)?.target, kubernetes)),
      ...under(['actions', 'restart'], restartProblems(rule)),
    ];
    problems.push(...under(['groups', index], found));
  }
  for (const { path, message } of problems)
    context.issues.push({ code: 'custom', input: written, path: [...path], message });
  return written;
}

function under(parent: Problem['path'], problems: Iterable<Problem>): Problem[] {
  return [...problems].map(({ path, message }) => ({ path: [...parent, ...path], message }));
}

function* connectionProblems(
  name: string,
  connection: KubernetesConnection,
  clusters: KubernetesClusters,
): Generator<Problem> {
  const { eks, server, certificateAuthority, secret } = connection;
  const twin = Object.keys(clusters).find((other) =>
    eks ? clusters[other]?.eks === eks : clusters[other]?.server === server,
  );
  if (eks && secret) {
    yield { path: [], message: "has eks and secret. On EKS the functions' roles log in: leave one of them out." };
  } else if (!eks && !(server && secret)) {
    yield {
      path: [],
      message: 'needs eks, or server and secret, as in { server: "https://k8s.example.com", secret: k8s/lagwarden }.',
    };
  } else if (eks && !server !== !certificateAuthority) {
    const [given, other] = server ? ['server', 'certificateAuthority'] : ['certificateAuthority', 'server'];
    yield { path: [given], message: `is given without ${other}. Give both, or leave both for EKS to tell.` };
  } else if (twin !== name) {
    // Each name has leases of its own, so two actions could meet on one workload.
    yield {
      path: [eks ? 'eks' : 'server'],
      message: `is ${show(eks ?? server)}, as in ${twin}. Give a cluster one name.`,
    };
  }
}

function* connect(target: TargetConfig | undefined, clusters: KubernetesClusters): Generator<Problem> {
  if (target?.type !== 'kubernetes') return;
  const { eks, cluster, deployment, statefulSet } = target;
  if (!deployment === !statefulSet) {
    yield {
      path: [],
      message: `has ${deployment ? 'both' : 'neither'} of deployment and statefulSet. Write one of them.`,
    };
  }
  const names = Object.keys(clusters);
  const name = eks ? (names.find((each) => clusters[each]?.eks === eks) ?? eks) : cluster;
  const entry = names.includes(name) ? clusters[name] : undefined;
  if (eks && cluster) yield { path: [], message: 'has cluster and eks. Write one of them.' };
  else if (eks && entry && entry.eks !== eks) {
    yield { path: ['eks'], message: `is ${show(eks)}, which under kubernetes names another cluster. Rename that one.` };
  } else if (!eks && !entry) {
    const what = cluster ? `is ${show(cluster)}, which is not under kubernetes` : 'is missing';
    const fix =
      names.length > 0
        ? `Write ${alternatives(names)}`
        : `Add a top-level kubernetes: { ${cluster ?? 'prod'}: { eks: NAME } }`;
    yield { path: ['cluster'], message: `${what}. ${fix}.` };
  }
  Object.assign(target, { cluster: name, connection: entry ?? { eks } } satisfies Partial<KubernetesTarget>);
}

function* restartProblems({ target, actions }: Written['groups'][number]): Generator<Problem> {
  if (!target || !actions.restart?.onlyStuck || kindOf(target).evicts) return;
  yield { path: ['onlyStuck'], message: 'is true, but only an ECS task or a pod can be replaced alone. Leave it out.' };
}
