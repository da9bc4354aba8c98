// `boost` and `degrade` set a parameter that the consumers read, until the incident is over.

import type { Option, Situation } from '../../model/decision';
import { isSameGroup, overrideOf, type ParameterOverride, withClaim } from '../../model/ledger';
import { targetKey } from '../../targets';
import type { ActionDefinition, Done } from '../definition';
import { isAskedByHand, triedInIncident } from '../tried';

type Type = ParameterOverride['kind'];

function parameterAction<T extends Type>(type: T, doc: string, order: string): ActionDefinition<T> {
  const definition: ActionDefinition<Type> = {
    doc,
    settings: ({ id, flag, required, setting }) => ({
      parameter: required(id.parameter, 'An SSM parameter that the consumers read.'),
      value: required(id.parameterValue, 'What it holds until the incident is over.'),
      restart: setting(flag(), 'Whether the consumers must be restarted to read it.', false),
    }),
    limits: { cooldown: '15m', perDay: 6 },
    needs: ({ restart }) => (restart ? ['restart'] : ['run']),
    writes: ({ parameter }) => [{ kind: 'parameter', name: parameter }],
    plan: (situation) => planParameter(situation, type, doc),
    effect: (_, done, { parameter, value, restart }) =>
      parameterSet(type, { name: parameter, from: '', to: value, restart }, done),
    describe: () => order,
    cost: (_, __, { actions, target }) =>
      target && actions[type]?.restart ? `. It replaces the tasks of ${targetKey(target)}` : '',
  };
  return definition as ActionDefinition<T>;
}

export const boost = parameterAction('boost', 'Tell the consumers to take bigger batches.', 'boost the consumers');

export const degrade: ActionDefinition<'degrade'> = {
  ...parameterAction(
    'degrade',
    'Tell the consumers to shed stale, low-value events.',
    'tell the consumers to shed stale events',
  ),
  harsh: true,
};

export interface ParameterChange {
  readonly name: string;
  readonly from: string;
  readonly to: string;
  readonly restart: boolean;
}

/** A second group joins the override that is in force. */
export function parameterSet(
  kind: Type,
  change: ParameterChange,
  { by, at, ledger }: Omit<Done, 'ranges'>,
): ParameterOverride {
  const { name: parameter, from: original, to: ours, restart } = change;
  const earlier = overrideOf(ledger, kind);
  const borrowers = withClaim(earlier?.borrowers, { cluster: by.cluster, group: by.group });
  return { ...(earlier ?? { kind, since: at, parameter, original, ours, restart }), borrowers };
}

function planParameter(situation: Situation, type: Type, sentence: string): Option {
  const { status, ledger, rule, request } = situation;
  const override = ledger && overrideOf(ledger, type);
  if (override?.borrowers.some((requester) => isSameGroup(requester, status))) {
    return { reason: 'already-applied', sentence: `The ${type} is in force.` };
  }
  const holder = ledger?.loans.find((each) => 'parameter' in each && each.parameter === rule.actions[type]?.parameter);
  if (!request?.action && holder?.borrowers.some((requester) => isSameGroup(requester, status))) {
    return { reason: 'already-applied', sentence: `Its parameter is held by the ${holder.kind}.` };
  }
  if (!isAskedByHand(situation) && !override && triedInIncident(situation, type).length > 0) {
    return { reason: 'already-tried', sentence: `A ${type} was tried in this incident, and did not help.` };
  }
  return { plan: { type, output: status.output }, reason: 'set-parameter', sentence };
}
