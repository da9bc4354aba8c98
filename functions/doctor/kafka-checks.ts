// How far each broker lets a function get, and which of the permissions that it needs it lacks.

import { writesOf } from '../config/writes';
import { openCluster } from '../kafka/connect';
import type { Connection } from '../kafka/connection';
import { type Failure, type Stage, TOO_MANY_CONNECTS } from '../kafka/failure';
import { type Inspection, inspectCluster, type Permission, type Resources } from '../kafka/inspect';
import { connectionFor } from '../kafka/secrets';
import type { ClusterConfig, Config, Rule } from '../model/config';
import { ruleFor, watchingRules } from '../model/matching';
import { whyLagIsUnknown } from '../model/share-groups';
import type { Snapshot } from '../model/snapshot';
import { plural } from '../wording/figures';
import { listed } from '../wording/lists';
import { attempt, type DoctorFinding, failed, failureOf, ok, warning } from './finding';

const STAGES: Record<Stage, { readonly what: string; readonly fix: string }> = {
  dns: {
    what: 'Its name does not resolve',
    fix: "Correct the cluster's bootstrap, or the broker's advertised.listeners. A private name resolves only in its own VPC: set vpc.",
  },
  route: {
    what: 'No connection could be made',
    fix: "Check the port and that the broker runs, let the functions' security group into the brokers', and set vpc to subnets with a route to them.",
  },
  tls: {
    what: 'The TLS handshake failed',
    fix: "Set tls only for a TLS port, and use a name that the broker's certificate holds. For a private CA set tls.caSecret.",
  },
  login: {
    what: 'The login was refused',
    fix: "Check the credentials in the cluster's auth, and that this listener offers that mechanism.",
  },
  request: {
    what: 'It took the connection but did not answer as Kafka',
    fix: "Check that the cluster's tls and auth match the listener on this port.",
  },
};

const CROWDED = {
  what: 'It is over its rate of new connections, which says nothing of the credentials',
  fix: 'With IAM, an MSK broker takes 100 new connections a second from all clients, or 4 on a t3.small. Find the client that keeps reconnecting and raise its reconnect.backoff.ms, or use larger brokers.',
};

const IAM_ACTIONS: Record<string, string> = {
  'Describe cluster': 'DescribeCluster',
  'Describe group': 'DescribeGroup',
  'Describe topic': 'DescribeTopic',
  'DescribeConfigs topic': 'DescribeTopicDynamicConfiguration',
  'Read group': 'AlterGroup',
  'Read topic': 'ReadData',
};

export function checkClusters(
  config: Config,
  role: 'sampler' | 'remediator',
  deadline: number,
): Promise<DoctorFinding[]>[] {
  return Object.values(config.clusters).map((cluster) =>
    attempt('broker', cluster.name, deadline, async () => {
      let connection: Connection;
      try {
        connection = await connectionFor(cluster);
      } catch (error) {
        const fix = "Correct the secret, or its name in the cluster's auth or tls.";
        return failureOf('broker', cluster.name, error as Error, fix);
      }
      const rules = watchingRules(config, cluster.name);
      const named = rules.filter(({ pattern }) => !pattern).map(({ match }) => match);
      // Each of the three visits to the cluster has a share of the time, so that a silent broker spoils none.
      const share = (deadline - Date.now()) / 4;
      const first = await inspectCluster(connection, Date.now() + share, { groups: [], topics: [] });
      const brokers = first.brokers.map(({ broker, failure }) => brokerFinding(`${cluster.name} ${broker}`, failure));
      if (first.brokers.every(({ failure }) => failure)) return brokers;

      const wants = (group: string): boolean => ruleFor(config, cluster.name, group) !== undefined;
      const kafka = await openCluster(connection, Date.now() + share);
      const snapshot = await kafka.snapshot({ named, wants }).finally(() => kafka.close());
      const moved = role === 'remediator' ? movedBy(config, rules, snapshot) : { groups: [], topics: [] };
      const topics = [...snapshot.topics.keys(), ...rules.flatMap((rule) => rule.topics), ...moved.topics];
      const inspection = await inspectCluster(connection, Date.now() + share, {
        groups: [...new Set([...named, ...moved.groups])],
        topics: [...new Set(topics)],
      });
      return [
        ...brokers,
        ...permissionFindings(cluster, rules, inspection, moved),
        ...(role === 'sampler' ? rules.map((rule) => ruleFinding(config, rule, snapshot, inspection)) : []),
        ...inspection.missingTopics
          .filter((topic) => moved.topics.includes(topic))
          .map((topic) => missingTopic(cluster.name, topic)),
      ];
    }),
  );
}

function brokerFinding(subject: string, failure: Failure | undefined): DoctorFinding {
  if (!failure) return ok('broker', subject, 'It answers.');
  const { what, fix } = failure.error === TOO_MANY_CONNECTS ? CROWDED : STAGES[failure.stage];
  return failed('broker', subject, `${what}: ${failure.error}`, fix);
}

/** The groups and topics whose offsets an enabled action may commit. */
function movedBy(config: Config, rules: readonly Rule[], snapshot: Snapshot): Resources {
  const moved = { groups: [] as string[], topics: [] as string[] };
  for (const rule of rules) {
    for (const write of writesOf(rule).flatMap(({ writes }) => writes)) {
      if (write.kind === 'topic') moved.topics.push(write.name);
      if (write.kind !== 'group') continue;
      const isGlob = rule.pattern && write.name === rule.match;
      moved.groups.push(...(isGlob ? groupsOf(config, rule, snapshot) : [write.name]));
    }
  }
  return moved;
}

function permissionFindings(
  cluster: ClusterConfig,
  rules: readonly Rule[],
  { permissions }: Inspection,
  moved: Resources,
): DoctorFinding[] {
  const lacking = (operation: Permission['operation'], resource: Permission['resource']): string[] =>
    permissions
      .filter((each) => !each.allowed && each.operation === operation && each.resource === resource)
      .map(({ name }) => name)
      .filter((name) => operation !== 'Read' || (resource === 'group' ? moved.groups : moved.topics).includes(name));
  const lack = (
    as: typeof failed,
    operation: Permission['operation'],
    resource: Permission['resource'],
    so: string,
  ): DoctorFinding[] => {
    const names = lacking(operation, resource);
    if (names.length === 0) return [];
    const fix =
      cluster.auth?.type === 'iam'
        ? `The stack grants kafka-cluster:${IAM_ACTIONS[`${operation} ${resource}`]}. Check that auth.iam.clusterArn is this cluster's, and that no cluster policy denies it.`
        : `Add an ACL that allows Lagwarden's principal ${operation} on ${resource === 'cluster' ? 'the cluster' : `each such ${resource}`}.`;
    return [as('rights', cluster.name, `${operation} is denied on ${resource} ${listed(names, 10)}, so ${so}.`, fix)];
  };
  const findings = [
    ...(rules.some(({ pattern }) => pattern)
      ? lack(warning, 'Describe', 'cluster', 'a pattern silently misses each group that may not be described')
      : []),
    ...lack(failed, 'Describe', 'group', 'its lag is not measured'),
    ...lack(failed, 'Describe', 'topic', 'lag on it is not measured'),
    ...lack(warning, 'DescribeConfigs', 'topic', 'its retention and compaction are not known'),
    ...lack(failed, 'Read', 'group', 'its offsets cannot be moved'),
    ...lack(failed, 'Read', 'topic', 'offsets on it cannot be moved'),
  ];
  if (findings.length > 0) return findings;
  if (permissions.length > 0) return [ok('rights', cluster.name, 'None that it needs is denied.')];
  return [
    warning('rights', cluster.name, 'The brokers told of none.', 'Mend any other failure, then run doctor again.'),
  ];
}

function ruleFinding(config: Config, rule: Rule, snapshot: Snapshot, { missingTopics }: Inspection): DoctorFinding {
  const missing = rule.topics.find((topic) => missingTopics.includes(topic));
  if (missing) return missingTopic(rule.id, missing);

  const groups = groupsOf(config, rule, snapshot);
  const [unasked] = snapshot.brokerErrors;
  if (groups.length === 0 && unasked) {
    const message = `No group of it was found, but ${unasked.broker} could not be asked: ${unasked.error}`;
    return warning('rule', rule.id, message, 'Mend that broker, then run doctor again.');
  }
  if (groups.length === 0) {
    const fix = 'Correct its match, or start the consumers. "lagwarden describe" lists the groups.';
    return (rule.pattern ? warning : failed)('rule', rule.id, 'It matches no group.', fix);
  }
  const unreadable = groups.filter((id) => snapshot.groups.get(id)?.error);
  if (unreadable.length > 0) {
    const error = snapshot.groups.get(unreadable[0] ?? '')?.error;
    const fix = error?.includes('AUTHORIZATION_FAILED')
      ? 'Allow Describe on the group and on every topic that it has committed on.'
      : "Mend the broker that is the group's coordinator.";
    return failed('rule', rule.id, `${listed(unreadable)} could not be read: ${error}`, fix);
  }
  const [unknown, ...others] = groups.map((id) => snapshot.groups.get(id)).map((one) => one && whyLagIsUnknown(one));
  if (unknown && others.every(Boolean))
    return warning('rule', rule.id, unknown, 'Nothing is paged or done for it until Kafka gives its lag.');
  // Kafka leaves out of a group's offsets, without a word, the topics that we may not describe.
  if (groups.every((id) => snapshot.groups.get(id)?.committed.size === 0)) {
    const fix =
      "If it has committed, allow Describe on its topics. Listing them under the rule's topics has them checked.";
    return warning(
      'rule',
      rule.id,
      `No committed offset of ${listed(groups)} can be seen, which looks like no lag.`,
      fix,
    );
  }
  return ok('rule', rule.id, `It matches ${plural(groups.length, 'group')}.`);
}

function missingTopic(subject: string, topic: string): DoctorFinding {
  return failed('rule', subject, `There is no topic ${topic}.`, 'Correct its name in the rule.');
}

function groupsOf(config: Config, rule: Rule, snapshot: Snapshot): string[] {
  return [...snapshot.groups.keys()].filter((id) => ruleFor(config, rule.cluster, id) === rule);
}
