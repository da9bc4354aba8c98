// What a person should do about each diagnosis. docs/diagnoses.md says the same at more length.

import { describeRisk } from '../../diagnosis/offset-reset';
import type { Diagnosis } from '../../model/config';
import type { GroupStatus } from '../../model/status';
import { clock, duration } from '../../wording/figures';
import { listed } from '../../wording/lists';
import { placeOf } from '../../wording/members';
import type { PageStep } from '../page';
import type { Commands } from './commands';
import { shareGroupAdvice } from './share-group-advice';

/** Their advice is to replace or add consumers, which by hand can skip records just as an action could. */
const CURED_BY_A_REBALANCE: readonly Diagnosis[] = [
  'overloaded',
  'behind',
  'stuck-partition',
  'stuck-member',
  'stalled',
];

export function adviceFor(status: GroupStatus, commands: Commands): PageStep[] {
  const diagnoses = [status.diagnosis, ...(status.cause ? [status.cause] : [])];
  const { resetRisk, unanchored, group } = status;
  const risky = resetRisk && unanchored > 0 && diagnoses.some((diagnosis) => CURED_BY_A_REBALANCE.includes(diagnosis));
  return [
    ...(risky ? say(`Before you replace or add tasks: ${describeRisk(group, resetRisk, 'rebalance')}`) : []),
    ...diagnoses.flatMap((diagnosis) => steps(diagnosis, status, commands)),
  ];
}

function steps(diagnosis: Diagnosis, status: GroupStatus, commands: Commands): PageStep[] {
  const [first] = status.partitions;
  const partition = first ? `${first.topic} partition ${first.partition}` : 'the partition';
  const host = first?.member ? ` on ${placeOf(first.member)}` : '';
  const since = clock(first?.stillSince ?? status.incident?.beganAt ?? status.since);
  const own = status.type === 'share' ? shareGroupAdvice(diagnosis, status, partition, since) : undefined;
  if (own) return say(...own);
  switch (diagnosis) {
    case 'healthy':
    case 'inactive':
    case 'catching-up':
      return [];
    case 'rewound':
      return say('If nobody meant to move the offsets back, stop the consumers: they are processing records again.');
    case 'overloaded':
      return say(
        ...(status.incident?.usual.input === null
          ? [
              'Lagwarden has not seen this group keep up, so it cannot tell a surge from consumers that have slowed. First look at what they call.',
            ]
          : []),
        'Add consumers, up to one for each partition, and check that the producers mean to send this much.',
      );
    case 'behind':
      return say('Add consumers until the backlog is gone: the group reads only as fast as records arrive.');
    case 'partition-limit':
      return say(
        'More tasks cannot help, since every partition has its own member. Make each consumer faster, or slow the producers.',
        'Consider adding partitions. Lagwarden never does: it cannot be undone, it breaks key order, and it does not spread the backlog already there.',
      );
    case 'hot-partition':
      return say(
        `Ask the producing team which key floods ${partition}. More tasks cannot help: only one member reads a partition.`,
      );
    case 'slowed':
      return say(
        `Look at what the consumers call (a database, an API) and at what changed near ${since}. More tasks would add to its load.`,
      );
    case 'stuck-partition':
      return say(
        `Look in the consumer's log${host} from ${since} for ${partition}, offset ${first?.committed ?? 'unknown'} or later. Consumers commit in batches, so the bad record is often past the commit.`,
        'Ship a fix. Or save the records from the commit through the bad one, stop the group, and set its offset just past the bad one.',
      );
    case 'stuck-member':
      return say(
        `Take a thread dump of the consumer${host}, which has read nothing since ${since}, then replace that task.`,
      );
    case 'stalled':
      return say(
        `Read the consumers' logs from ${since}. They all stopped together, so suspect a dependency, a credential or a release.`,
      );
    case 'rebalance-loop':
      return [
        {
          text: 'Lower max.poll.records or raise max.poll.interval.ms, and add no tasks. To size them, give this your settings and the time one record takes:',
          command: commands.advise(),
        },
      ];
    case 'crash-loop':
      return say(
        `Read why the tasks stopped, from ${since}. The record is on ${partition} at offset ${first?.committed ?? 'unknown'} or later, or on another partition that the same member holds. A restart will not help.`,
        'Ship a fix. Or save the records from the commit through the bad one, stop the group, and set its offset just past the bad one.',
      );
    case 'not-committing':
      return say(
        'Check that the consumers commit offsets. Do not restart them first: auto.offset.reset could then drop the waiting records.',
      );
    case 'no-consumers':
      return status.members > 0
        ? say(
            `Find out why no member takes ${partition}: a listener may have died, or the clients have not seen a new partition. With no commit there, auto.offset.reset decides where they start.`,
          )
        : withoutConsumers(status, commands);
    case 'open-transaction':
      return say(
        `Find the producer whose transaction is open on ${partition}${first ? ` at offset ${first.stable}` : ''}: kafka-transactions.sh find-hanging lists it, and abort ends it.`,
        'Leave the consumers alone. They are waiting as read_committed tells them to.',
      );
    case 'retention-risk':
      return say(
        `Raise retention.ms or retention.bytes ${status.secondsToLoss === null ? 'on the topics that are behind first' : `on ${first?.topic ?? 'the topic'} first, within ${duration(status.secondsToLoss)}`}.`,
      );
    case 'data-loss':
      return say(
        `Raise the retention of ${listed([...new Set(status.incident?.lost.map(({ topic }) => topic))]) || 'the topic'} so that no more goes, and have the lost ranges produced again if they matter.`,
      );
    case 'offsets-lost':
      return [
        ...say(
          'Set the offsets by hand before any consumer starts: auto.offset.reset would skip or replay everything.',
        ),
        ifRetired(commands),
      ];
    case 'unknown':
      return [{ text: 'Find out why the group cannot be read.', command: commands.doctor() }];
  }
}

function withoutConsumers({ service }: GroupStatus, commands: Commands): PageStep[] {
  if (service?.failedDeployment) {
    return say(
      `The deployment ${service.failedDeployment} has failed, so no task will start. Roll back, or deploy a fix.`,
    );
  }
  if (service?.selfScaling && service.desired > 0) {
    return say('The mapping is enabled, but no poller has joined the group. Read its last processing result.');
  }
  if (service && service.desired > 0) {
    return say(
      service.running < service.desired
        ? 'Read why the tasks stopped, and roll back the last release if they crash on start.'
        : 'The tasks run but have not joined the group. Read their logs for connection and login errors.',
    );
  }
  if (service?.autoscaler === 'KEDA') {
    return say('KEDA has started no pod. Look at whether its ScaledObject is paused, and at its triggers.');
  }
  const stopped = 'Someone set the service to zero tasks. Start it again, unless that was meant.';
  return [...say(service ? stopped : 'Start the consumers.'), ifRetired(commands)];
}

function ifRetired(commands: Commands): PageStep {
  return { text: 'If the group was retired on purpose, close the incident.', command: commands.close() };
}

function say(...texts: string[]): PageStep[] {
  return texts.map((text) => ({ text }));
}
