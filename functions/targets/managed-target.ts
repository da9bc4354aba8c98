// Plans, applies and reverts changes to any kind of target. `plan…` only reads and returns a `Change`, which the caller
// stores; `apply` and `revert` then work from that value alone, and may be repeated. No AWS service here has a
// compare-and-set, so each write follows a read as closely as it can.

import type { Ability } from '../model/decision';
import { Refusal } from '../model/refusal';
import {
  type Change,
  isEmpty,
  isSet,
  type Restart,
  type Settings,
  type TargetDriver,
  type TargetState,
  type WriteOutcome,
} from './target';

type Name = keyof Settings;

/** Throws `Refusal` for what cannot be done, and the SDK's error when it is unknown what happened. */
export class ManagedTarget {
  constructor(private readonly driver: TargetDriver) {}

  /** With a change, no API that it does not need can stand in the way. `cannot` and `maxTasks` may then be incomplete. */
  view(change?: Change): Promise<TargetState> {
    return this.driver.read(change?.to);
  }

  /** Give the change of an override in force as `earlier`: its `original` is kept while its value is still ours. */
  async planResize(tasks: number, earlier?: Change): Promise<Change> {
    const state = await this.ready('scale', tasks);
    const kept = earlier && (isSet(state, earlier.to) || isSet(state, earlier.from)) ? earlier.original : undefined;
    const change = this.changeTo('resize', tasks, state, kept);
    return { ...change, original: kept ?? { ...change.from, tasks: state.desired } };
  }

  async planStop(): Promise<Change> {
    return this.changeTo('stop', 0, await this.ready('stop'));
  }

  /** Runs a standby, which must be stopped. */
  async planStart(tasks: number): Promise<Change> {
    return this.changeTo('start', tasks, await this.ready('start', tasks));
  }

  async planRestart(): Promise<Restart> {
    return { deployment: (await this.ready('restart', 0, {})).deployment ?? '' };
  }

  /** Replaces the tasks on these hosts alone, if the driver can tell which they are. */
  async planEviction(hosts: readonly string[]): Promise<Restart> {
    const { deployment = '' } = await this.ready('evict', 0, {});
    const tasks = await this.driver.tasksToEvict?.(hosts);
    return tasks ? { deployment, tasks } : this.planRestart();
  }

  /** Like `restart`, it leaves the tasks to a newer deployment or to a zero. */
  async evict({ deployment, tasks = [] }: Restart): Promise<WriteOutcome> {
    const state = await this.driver.read({});
    if (state.deployment !== deployment || state.desired === 0) return 'yielded';
    return (await this.driver.evict?.(tasks)) ?? 'yielded';
  }

  /** Replaces the tasks, unless someone has just set none, or a deployment newer than the intent has replaced them. */
  async restart({ deployment }: Restart): Promise<void> {
    const state = await this.driver.read({});
    if (!this.driver.restart) throw new Refusal('target-cannot', state.cannot?.restart ?? '');
    if (state.deployment === deployment && state.desired > 0) await this.driver.restart(deployment);
  }

  /** Sets `to` only over `from`. After `yielded` some settings may be ours, so `revert` it. */
  async apply(change: Change): Promise<WriteOutcome> {
    const state = await this.driver.read();
    const unset = settingsToApply(change, state);
    if (!unset || (change.kind === 'resize' && state.desired === 0 && !isEmpty(unset))) return 'yielded';
    return this.driver.write(unset, state, change);
  }

  /** Puts back each setting that is still ours, whether `apply` ran wholly, partly or never. */
  async revert(change: Change): Promise<WriteOutcome> {
    const { tasks, ...others } = change.to;
    if (change.kind !== 'stop' || tasks === undefined || isEmpty(others)) return this.putBack(change);
    // The count goes back before an autoscaler is so much as asked, so that it cannot keep the target at zero.
    const count = await this.putBack({ ...change, to: { tasks } });
    const rest = count === 'pending' ? count : await this.putBack({ ...change, to: others });
    return rest === 'done' ? count : rest;
  }

  private async putBack(change: Change): Promise<WriteOutcome> {
    const { driver } = this;
    const state = await driver.read(change.to);
    const changed = namesIn(change.to).filter((name) => state.settings[name] !== change.original[name]);
    const ours = changed.filter((name) => [change.to[name], change.from[name]].includes(state.settings[name]));
    const outcome = await (driver.writeBack ?? driver.write).call(driver, pick(change.original, ours), state, change);
    return outcome === 'done' && ours.length < changed.length ? 'yielded' : outcome;
  }

  private changeTo(kind: Change['kind'], tasks: number, state: TargetState, owners = state.settings): Change {
    const to = this.driver.settingsFor(kind, tasks, state, owners);
    const from = pick(state.settings, namesIn(to));
    return { kind, original: from, from, to };
  }

  private async ready(ability: Ability, tasks = 0, only?: Settings): Promise<TargetState> {
    const { name } = this.driver;
    const state = await this.driver.read(only);
    const cannot = state.cannot?.[ability];
    if (cannot) throw new Refusal('target-cannot', cannot);
    if (state.deploying || state.busy) throw new Refusal('target-deploying', `${name} is being deployed.`);
    if (ability === 'start' && (state.desired > 0 || !state.stopped)) {
      throw new Refusal('target-running', `${name} is already running, and a standby must be stopped.`);
    }
    if (ability !== 'start' && state.desired === 0) {
      throw new Refusal('target-at-zero', `${name} is stopped, and Lagwarden leaves alone what someone stopped.`);
    }
    if (state.maxTasks !== undefined && tasks > state.maxTasks) {
      throw new Refusal('target-cannot', `${name} has a maximum of ${state.maxTasks}, so it cannot run ${tasks}.`);
    }
    return state;
  }
}

/** What is still to be set. Undefined when someone else got there first, by a change or with a deployment. */
export function settingsToApply({ from, to }: Change, state: TargetState): Settings | undefined {
  const { settings } = state;
  const deployed = state.deploying || state.failedDeployment !== undefined;
  const unset = namesIn(to).filter((name) => settings[name] !== to[name]);
  return unset.some((name) => deployed || settings[name] !== from[name]) ? undefined : pick(to, unset);
}

function namesIn(settings: Settings): Name[] {
  return Object.keys(settings) as Name[];
}

function pick(settings: Settings, names: readonly Name[]): Settings {
  return Object.fromEntries(names.map((name) => [name, settings[name]]));
}
