// Logging in to Kafka, and the permissions that MSK takes from IAM. Other clusters take theirs from ACLs.

import { MOVING_OFFSETS } from '../../functions/actions';
import type { ClusterConfig } from '../../functions/model/config';
import { type Grant, type Places, policyName } from '../../functions/model/grant';
import { secretGrants } from './secret-grants';

export function kafkaReadGrants(cluster: ClusterConfig, places: Places): Grant[] {
  const { auth, tls } = cluster;
  const secrets = [tls?.caSecret, auth && 'secret' in auth ? auth.secret : undefined];
  return [
    ...secrets.flatMap((secret) => (secret ? secretGrants([secret], places, "read Kafka's credentials") : [])),
    ...(auth?.type === 'iam' ? mskReadGrants(policyName(auth.clusterArn)) : []),
  ];
}

function mskReadGrants(clusterArn: string): Grant[] {
  const wildcard = 'Groups and their topics are found at run time. These actions read no record.';
  return [
    {
      actions: ['kafka-cluster:Connect', 'kafka-cluster:DescribeCluster'],
      resources: [clusterArn],
      reason: 'connect to MSK and list its groups',
    },
    {
      actions: ['kafka-cluster:DescribeGroup'],
      resources: [`${mskPrefix(clusterArn, 'group')}/*`],
      reason: "read groups' members and committed offsets",
      wildcard,
    },
    {
      actions: ['kafka-cluster:DescribeTopic', 'kafka-cluster:DescribeTopicDynamicConfiguration'],
      resources: [`${mskPrefix(clusterArn, 'topic')}/*`],
      reason: "read topics' offsets and retention",
      wildcard,
    },
  ];
}

/** A commit takes both: Kafka asks for Read on the group and on the topic. That also lets records be fetched. */
export function kafkaResetGrants(cluster: ClusterConfig, kind: 'group' | 'topic' | 'records', name: string): Grant[] {
  if (cluster.auth?.type !== 'iam') return [];
  if (kind === 'records') {
    const resources = [policyName(`${mskPrefix(cluster.auth.clusterArn, 'topic')}/${name}`)];
    return [
      { actions: ['kafka-cluster:WriteData'], resources, reason: 'copy bad records to these dead-letter topics' },
    ];
  }
  const actions = MOVING_OFFSETS.join(', ');
  // IAM reads * and ? as a rule's glob does, and the schema allows them nowhere else.
  const resources = [policyName(`${mskPrefix(cluster.auth.clusterArn, kind)}/${name}`)];
  return [
    kind === 'group'
      ? {
          actions: ['kafka-cluster:AlterGroup'],
          resources,
          reason: `move these groups' offsets (${actions})`,
          wildcard: "The rule's own match is this glob.",
        }
      : { actions: ['kafka-cluster:ReadData'], resources, reason: `commit offsets on these topics (${actions})` },
  ];
}

export function mskPrefix(clusterArn: string, kind: 'group' | 'topic'): string {
  return clusterArn.replace(':cluster/', `:${kind}/`);
}
