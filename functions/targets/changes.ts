// What every kind of target checks before it plans, and which settings it may then write. No AWS service here has a
// compare-and-set, so each write follows a read as closely as it can.

import { Refusal } from '../model/refusal';
import { type Change, isSet, type Settings, type TargetState } from './target';

type Name = keyof Settings;

const ACTION_NEEDING = { resize: 'scale', stop: 'skip', restart: 'restart' } as const;

/** `name` is the target as a sentence's subject. */
export function requireAble(name: string, state: TargetState, kind: Change['kind'] | 'restart', tasks = 0): void {
  const cannot = kind === 'start' ? state.cannotStart : state.cannot?.[ACTION_NEEDING[kind]];
  if (cannot) throw new Refusal('target-cannot', cannot);
  if (state.deploying) throw new Refusal('target-deploying', `${name} is being deployed.`);
  if (kind === 'start' && (state.desired > 0 || !state.stopped)) {
    throw new Refusal('target-running', `${name} is already running, and a standby must be stopped.`);
  }
  if (kind !== 'start' && state.desired === 0) {
    throw new Refusal('target-at-zero', `${name} is stopped, and Lagwarden leaves alone what someone stopped.`);
  }
  if (state.maxTasks !== undefined && tasks > state.maxTasks) {
    throw new Refusal('target-cannot', `${name} has a maximum of ${state.maxTasks}, so it cannot run ${tasks}.`);
  }
}

export function changeTo(kind: Change['kind'], to: Settings, state: TargetState, earlier?: Change): Change {
  const from = pick(state.settings, namesIn(to));
  return { kind, original: earlier && isOurs(earlier, state) ? earlier.original : from, from, to };
}

/** Whether the target stands where `change` put it, or where the loan that it builds on did. */
export function isOurs(change: Change, state: TargetState): boolean {
  return isSet(state, change.to) || isSet(state, change.from);
}

/** What is still to be set. Undefined when someone else got there first, by a change or with a deployment. */
export function settingsToApply({ from, to }: Change, state: TargetState): Settings | undefined {
  const { settings } = state;
  const deployed = state.deploying || state.failedDeployment !== undefined;
  const unset = namesIn(to).filter((name) => settings[name] !== to[name]);
  return unset.some((name) => deployed || settings[name] !== from[name]) ? undefined : pick(to, unset);
}

export function settingsToRevert(
  { original, from, to }: Change,
  { settings }: TargetState,
): { back: Settings; outcome: 'done' | 'yielded' } {
  const changed = namesIn(to).filter((name) => settings[name] !== original[name]);
  const ours = changed.filter((name) => settings[name] === to[name] || settings[name] === from[name]);
  return { back: pick(original, ours), outcome: ours.length === changed.length ? 'done' : 'yielded' };
}

export function isEmpty(settings: Settings): boolean {
  return namesIn(settings).length === 0;
}

function namesIn(settings: Settings): Name[] {
  return Object.keys(settings) as Name[];
}

function pick(settings: Settings, names: readonly Name[]): Settings {
  return Object.fromEntries(names.map((name) => [name, settings[name]]));
}
