// Reads what the remediator was invoked with. Every complaint names the key, the value and the fix.

import * as z from 'zod';
import { MOVING_A_PARTITION, MOVING_TOPICS } from '../actions';
import { problemsOf } from '../config/parse';
import { OFFSET_FIX, PARTITION_FIX, parseOffset, parsePartition } from '../fields/partitions';
import { alternatives, keyName, type Problem, show } from '../fields/problems';
import { ParseError } from '../fields/quantities';
import { choice, count, type Field, flag, listOf, mapping, scalar, sequence } from '../fields/readers';
import { ACTION_TYPES, type Config, MAX_TASKS } from '../model/config';
import type { ManualRequest } from '../model/decision';
import type { ManualInvoke, RestoreInvoke, UndoInvoke } from '../model/payloads';

const MAX_TEXT = 1000;
const MAX_TARGETS = 10_000;

export class InvalidPayload extends Error {
  override readonly name = 'InvalidPayload';

  constructor(problems: readonly Problem[]) {
    super(
      problems.map(({ path, message }) => `${path.length > 0 ? keyName(path) : 'The payload'} ${message}`).join('\n'),
    );
  }
}

export type GroupRequest = Omit<ManualInvoke, 'partition' | 'through'> &
  Pick<ManualRequest, 'partition' | 'through'> &
  Partial<UndoInvoke> & { readonly cluster: string };

const requestedBy = text('Write who is asking.').optional();

const groupInvoke = mapping(
  {
    cluster: text('Write the name of a configured cluster.').optional(),
    group: text('Write the id of a consumer group.'),
    action: choice(ACTION_TYPES).optional(),
    tasks: count(1, MAX_TASKS).optional(),
    partition: scalar(PARTITION_FIX, {}, parsePartition).optional(),
    through: scalar(OFFSET_FIX, {}, parseOffset).optional(),
    approval: mapping({
      incident: text('Write the id of the incident, as its page shows it.').optional(),
      topics: listOf(text('Write the name of a topic.'), 'List the topics that the page shows.', 1).optional(),
      before: scalar('Write a time such as 2026-03-02T03:00:00Z.', {}, (value) => {
        if (!z.iso.datetime({ offset: true }).safeParse(value).success || Date.parse(value) <= 0)
          throw new ParseError('is not a time with a zone');
        return value;
      }).optional(),
    }).optional(),
    undo: text('Write the id of a skip, as lagwarden history shows it.').optional(),
    execute: flag().optional(),
    requestedBy,
  },
  'Write a JSON object, as in {"group": "billing", "action": "scale", "tasks": 8, "execute": true}.',
);

const restoreInvoke = mapping({
  restore: mapping(
    {
      targets: sequence(
        text('Write a target key, such as ecs/apps/billing.'),
        'Write a list of target keys.',
        MAX_TARGETS,
      ).optional(),
    },
    'Write {} to put back everything.',
  ),
  requestedBy,
});

export function readGroupRequest(payload: unknown, config: Config): GroupRequest {
  const request = read(groupInvoke, payload);
  const names = Object.keys(config.clusters);
  const cluster = request.cluster ?? (names.length === 1 ? names[0] : undefined);
  if (cluster === undefined || !names.includes(cluster)) {
    throw invalid('cluster', `is ${cluster === undefined ? 'missing' : show(cluster)}. Write ${alternatives(names)}.`);
  }
  if (request.undo !== undefined && request.action) {
    throw invalid('action', `is ${show(request.action)}, beside undo. Leave out one of them.`);
  }
  if (request.tasks !== undefined && request.action !== 'scale') {
    throw invalid('tasks', `is ${request.tasks}, which only scale takes. Write "action": "scale", or leave it out.`);
  }
  const { action, approval } = request;
  if (request.partition && !(action && MOVING_A_PARTITION.includes(action))) {
    throw invalid(
      'partition',
      `is given, which only ${alternatives(MOVING_A_PARTITION)} takes. Name that action, or leave it out.`,
    );
  }
  if (request.through !== undefined && !request.partition)
    throw invalid('partition', `is missing, and through needs it. ${PARTITION_FIX}`);
  if (approval && !action) throw invalid('approval', 'is given without an action. Name the one that the page shows.');
  if (approval?.topics && action && !MOVING_TOPICS.includes(action)) {
    throw invalid('approval', `has topics, which ${action} does not take. Leave them out.`);
  }
  if (approval?.before && action !== 'skip') {
    throw invalid('approval', `has before, which ${action} does not take. Leave it out.`);
  }
  return { ...request, cluster };
}

export function readRestoreRequest(payload: unknown): RestoreInvoke {
  return read(restoreInvoke, payload);
}

/** What an SNS event says. It only narrows where the remediator looks, and permits nothing. */
export interface Hints {
  /** By name. */
  readonly alarms: readonly string[];
  readonly surge: boolean;
}

/** A message that holds no hint still wakes the remediator. */
export function hintsIn(records: readonly { Sns?: { Message?: string } }[]): Hints {
  const messages = records.flatMap((record): { AlarmName?: unknown; surge?: unknown }[] => {
    try {
      return [Object(JSON.parse(record.Sns?.Message ?? ''))];
    } catch {
      return [];
    }
  });
  return {
    alarms: messages.flatMap(({ AlarmName }) => (typeof AlarmName === 'string' ? [AlarmName] : [])),
    surge: messages.some(({ surge }) => surge === true),
  };
}

export function invalid(key: string, message: string): InvalidPayload {
  return new InvalidPayload([{ path: [key], message }]);
}

function read<T>(schema: Field<T>, payload: unknown): T {
  const { data, error } = schema.safeParse(payload);
  if (error) throw new InvalidPayload(error.issues.flatMap((issue) => problemsOf(issue, [])));
  return data;
}

function text(fix: string): Field<string> {
  return scalar(fix, {}, (value) => {
    if (value.length > MAX_TEXT) throw new ParseError(`is longer than ${MAX_TEXT} characters`);
    return value;
  });
}
