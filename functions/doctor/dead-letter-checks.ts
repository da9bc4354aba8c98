// Whether each dead-letter topic would take and keep its copies. Only the remediator loads this.

import { Brokers } from '../kafka/brokers';
import { flawOf } from '../kafka/records/dead-letters';
import { type Destination, describeDestination } from '../kafka/records/destination';
import { connectionFor } from '../kafka/secrets';
import type { ClusterConfig, Config } from '../model/config';
import { watchingRules } from '../model/matching';
import { exact } from '../wording/figures';
import { attempt, type DoctorFinding, failed, ok, warning } from './finding';

/** A rule that only observes has no permission to write, and its topics are checked for the day that it does. */
export function checkDeadLetterTopics(config: Config, deadline: number): Promise<DoctorFinding[]>[] {
  return Object.values(config.clusters).flatMap((cluster) => {
    const routes = watchingRules(config, cluster.name).flatMap(({ actions, mode }) =>
      Object.entries(actions.deadLetter?.topics ?? {}).map(([topic, into]) => ({
        topic,
        into,
        acts: mode !== 'observe',
      })),
    );
    const distinct = [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()];
    if (distinct.length === 0) return [];
    return attempt('topic', `${cluster.name} dead-letter topics`, deadline, () => check(cluster, distinct, deadline));
  });
}

interface Route {
  readonly topic: string;
  readonly into: string;
  readonly acts: boolean;
}

async function check(cluster: ClusterConfig, routes: readonly Route[], deadline: number): Promise<DoctorFinding[]> {
  const brokers = new Brokers(await connectionFor(cluster), deadline);
  const describe = (topic: string) => describeDestination(brokers, topic);
  const findings = routes.map(async (route) =>
    judge(cluster, route, await describe(route.topic), await describe(route.into)),
  );
  return Promise.all(findings).finally(() => brokers.close());
}

function judge(
  cluster: ClusterConfig,
  { topic, into, acts }: Route,
  source: Destination | undefined,
  described: Destination | undefined,
): DoctorFinding {
  const subject = `${cluster.name} ${into}`;
  const destination = described?.denied === 'Write' && !acts ? { ...described, denied: undefined } : described;
  const found = flawOf(destination);
  if (found || !destination) {
    const iam = destination?.denied && cluster.auth?.type === 'iam';
    const fix = iam ? 'The stack grants it. Check that no cluster policy denies it.' : found?.fix;
    return (acts ? failed : warning)('topic', subject, `The dead-letter topic of ${topic} ${found?.flaw}.`, `${fix}`);
  }
  const { maxBytes, retentionBytes, logAppendTime } = destination;
  if (source && maxBytes < source.maxBytes && Number.isFinite(source.maxBytes)) {
    const message = `It takes ${exact(maxBytes)} bytes and ${topic} takes ${exact(source.maxBytes)}, so a large record would be refused.`;
    return warning('topic', subject, message, `Raise its max.message.bytes above that of ${topic}.`);
  }
  if (Number.isFinite(retentionBytes)) {
    const message = `It keeps only ${exact(retentionBytes)} bytes a partition, so other records could push copies out.`;
    return warning('topic', subject, message, 'Set its retention.bytes to -1.');
  }
  if (logAppendTime) {
    const message = "It replaces each record's timestamp, which is then only in a header.";
    return warning('topic', subject, message, 'Set its message.timestamp.type to CreateTime.');
  }
  return ok('topic', subject, `It can take the bad records of ${topic}.`);
}
