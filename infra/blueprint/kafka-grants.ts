// Logging in to Kafka, and the permissions that MSK takes from IAM. Other clusters take theirs from ACLs.

import { MOVING_OFFSETS } from '../../functions/actions';
import type { ClusterConfig } from '../../functions/model/config';
import { arn, type Grant, type Places, policyName } from '../../functions/model/grant';

export function kafkaReadGrants(cluster: ClusterConfig, places: Places): Grant[] {
  const { auth, tls } = cluster;
  const secrets = [tls?.caSecret, auth && 'secret' in auth ? auth.secret : undefined];
  return [
    ...secrets.flatMap((secret) => (secret ? secretGrants(policyName(secret), places) : [])),
    ...(auth?.type === 'iam' ? mskReadGrants(policyName(auth.clusterArn)) : []),
  ];
}

function secretGrants(secret: string, places: Places): Grant[] {
  // Secrets Manager ends each ARN with six characters of its own, and takes an ARN with or without them.
  const resources = secret.startsWith('arn:')
    ? [secret, `${secret}-??????`]
    : [arn(places, 'secretsmanager', `secret:${secret}-??????`)];
  return [
    { actions: ['secretsmanager:GetSecretValue'], resources, reason: "read Kafka's credentials" },
    {
      actions: ['kms:Decrypt'],
      resources: [`arn:${places.partition}:kms:*:*:key/*`],
      conditions: {
        StringLike: {
          'kms:ViaService': 'secretsmanager.*.amazonaws.com',
          'kms:EncryptionContext:SecretARN': resources,
        },
      },
      reason: 'decrypt that secret, if it has a key of your own',
      wildcard: "The secret's key is not known. The conditions allow it only through Secrets Manager, for that secret.",
    },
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
