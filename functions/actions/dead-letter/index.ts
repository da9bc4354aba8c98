// Gets a group past a bad record with nothing lost. It stops the target, copies records from the commit on to a
// dead-letter topic, commits past them, and starts the target again: see steps.ts.

import { DEAD_LETTER } from '../../diagnosis/thresholds';
import type { SettingsOf } from '../../model/config';
import { lacking, type Option, type Situation } from '../../model/decision';
import type { ActionRecord } from '../../model/ledger';
import { nameOf, type Place } from '../../model/offsets';
import type { Reason } from '../../model/reasons';
import type { OffsetRange } from '../../model/snapshot';
import { causeOf, type GroupStatus } from '../../model/status';
import { clock, plural } from '../../wording/figures';
import { listed } from '../../wording/lists';
import type { ActionDefinition } from '../definition';

import { tasksMissing } from '../scale/readiness';
import { isAskedByHand, triedByGroup, triedInIncident } from '../tried';

type Settings = SettingsOf<'deadLetter'>;

/** How far the action has come with its stops. */
export interface Copying {
  /** Those that are over, with what they moved past and how many records that was. */
  readonly stops: number;
  readonly passed?: OffsetRange;
  readonly records: number;
  /** Where this stop's copies lie in the dead-letter topic. */
  readonly copies?: OffsetRange & { readonly records: number };
}

const OBSTACLES = {
  unproven: {
    reason: 'no-commit-history',
    sentence: 'The partition has not been seen to be committed more often than this, so its record may be sound.',
  },
  'just-started': {
    reason: 'tasks-just-started',
    sentence: 'The tasks have only just started, and may yet get past the record.',
  },
} as const;

export const deadLetter: ActionDefinition<'deadLetter'> = {
  doc: 'Copy a bad record to a dead-letter topic, and move the group past it.',
  settings: ({ id, count, required, setting }) => ({
    topics: required(id.deadLetterTopics, "Each topic's dead-letter topic, as in `{ orders: orders.dlq }`."),
    maxRecords: setting(count(1, 10_000), 'The most that are moved in one incident, or by one command.', 500),
  }),
  limits: { cooldown: '30m', perDay: 3 },
  tolerant: { key: 'topics', reason: 'no-dead-letter-topic' },
  needs: () => ['stop'],
  writes: ({ topics }, { cluster }) => Object.values(topics).map((name) => ({ kind: 'records', cluster, name })),
  plan: planDeadLetter,
  describe: ({ topic, partition, into, through }) =>
    through === undefined
      ? `move a bad record of ${topic} partition ${partition} to ${into}`
      : `move ${topic} partition ${partition} through offset ${through} to ${into}`,
  cost: (_, __, { actions }) =>
    `, at most ${DEAD_LETTER.stops} times, and takes up to ${plural(actions.deadLetter?.maxRecords ?? 0, 'record')} out of their order`,
  printed: ['topic', 'partition'],
};

export function deadLetterTopicOf(settings: Settings | undefined, topic: string): string | undefined {
  return settings && Object.hasOwn(settings.topics, topic) ? settings.topics[topic] : undefined;
}

/** One that failed with a range counts: its offsets may have moved. A dry run's has no range. */
export function hasMovedRecords({ plan, finished, ranges }: ActionRecord): boolean {
  return plan.type === 'deadLetter' && (finished?.outcome === 'done' || (finished?.outcome === 'failed' && !!ranges));
}

function planDeadLetter(situation: Situation, settings: Settings): Option {
  const { status, request } = situation;
  const { badRecord } = status;
  const place = request?.partition ?? badRecord;
  if (!place) return notSingledOut(status);
  const { topic, partition } = place;
  const into = deadLetterTopicOf(settings, topic);
  if (into === undefined) {
    const sentence = `The rule names no dead-letter topic for ${topic} (only for ${listed(Object.keys(settings.topics))}).`;
    return { reason: 'no-dead-letter-topic', sentence };
  }
  const plan = { type: 'deadLetter', topic, partition, into } as const;
  if (request?.through !== undefined) {
    return {
      plan: { ...plan, through: String(request.through) },
      reason: 'move-bad-record',
      sentence: `Copy the records from the commit through offset ${request.through} to ${into}, and move past them.`,
    };
  }
  if (!badRecord || nameOf(badRecord) !== nameOf(place)) return notSingledOut(status, place);
  const byHand = request?.action !== undefined && isAskedByHand(situation);
  const obstacle = byHand
    ? undefined
    : (stuckAgain(situation, place, settings) ?? restartFirst(situation, badRecord.since) ?? unproven(situation));
  return (
    obstacle ?? {
      plan: { ...plan, stuckAt: String(badRecord.offset) },
      reason: 'move-bad-record',
      sentence: `Copy the record at offset ${badRecord.offset} to ${into}, and move past it. While the partition stays stuck, move more, up to ${settings.maxRecords} in all.`,
    }
  );
}

function notSingledOut({ partitions }: GroupStatus, named?: Place): Reason {
  const still = partitions.filter(({ stillSince }) => stillSince !== undefined);
  const why =
    still.length > 1
      ? 'Several partitions stand still, so none is singled out.'
      : `${named ? `${nameOf(named)} is not` : 'No partition is'} seen to be stuck on a record while others move.`;
  return {
    reason: 'not-singled-out',
    sentence: `${why} If a consumer's log names the record, give its partition and offset.`,
  };
}

/** Bad records that follow one another come from a fault, and moving each would drain the topic. */
function stuckAgain(situation: Situation, place: Place, { cooldownMs }: Settings): Reason | undefined {
  const { incident } = situation.status;
  const last = triedByGroup(situation, 'deadLetter').findLast((action) => {
    const { plan, finished, startedAt } = action;
    const soonAfter = nameOf(plan) === nameOf(place) && (incident?.beganAt ?? 0) < (finished?.at ?? 0) + cooldownMs;
    return hasMovedRecords(action) && (soonAfter || startedAt >= (incident?.openedAt ?? 0));
  });
  if (!last) return undefined;
  const sentence = `Records were moved to ${last.plan.into} at ${clock(last.startedAt)}, and the group is stuck all the same. A person must decide on any more.`;
  return showingItsEffect(situation, last) ?? { reason: 'stuck-again', sentence };
}

/** A crash counts as the restart. */
function restartFirst(situation: Situation, stuckSince: number): Reason | undefined {
  const { rule, status, target } = situation;
  const cause = causeOf(status);
  const possible = rule.actions.restart && !lacking(target, ['restart']);
  if (cause === 'crash-loop' || !possible || rule.playbook[cause]?.includes('restart') === false) return undefined;
  // Consumers that are being replaced may still commit up to the bad record.
  const { stopMs, startMs } = rule.timeouts;
  const last = triedInIncident(situation, 'restart').findLast(
    ({ startedAt }) => stuckSince < startedAt + stopMs + startMs,
  );
  if (last) return showingItsEffect(situation, last);
  return { reason: 'restart-first', sentence: 'No restart has been tried on this stall, so it may only be a hang.' };
}

/** A dry run counts an action as done the moment that it starts. */
function showingItsEffect({ status, rule }: Situation, { startedAt }: ActionRecord): Reason | undefined {
  if (status.time >= startedAt + rule.timeouts.startMs) return undefined;
  return { reason: 'settling', sentence: 'Waiting to see the effect of the last action.' };
}

/** It needs the evidence that a restart needs. Only in a crash loop is a missing task the record's doing. */
function unproven(situation: Situation): Reason | undefined {
  const { restartObstacle } = situation.status;
  if (restartObstacle) return OBSTACLES[restartObstacle];
  return causeOf(situation.status) === 'crash-loop' ? undefined : tasksMissing(situation);
}
