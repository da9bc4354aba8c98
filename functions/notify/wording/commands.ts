// The commands that pages print. Each names its stack and region, so that it works when pasted anywhere.

import type { Deployment } from '../../model/deployment';
import type { Plan } from '../../model/plan';
import type { Command } from '../page';

/** A longer name would crowd a chat message out, and an argument cannot hold a NUL. */
const MAX_ARGUMENT = 255;

export class Commands {
  constructor(
    private readonly deployment: Pick<Deployment, 'stackName' | 'region'>,
    private readonly cluster: string,
    private readonly group?: string,
  ) {}

  pause(): Command | undefined {
    return this.forGroup('pause', '--for', '2h', '--reason', 'investigating');
  }

  /** Only the actions that the policy chooses can be asked for. */
  approve(plan: Plan, incident?: string): Command | undefined {
    if (plan.type === 'return' || plan.type === 'undo') return undefined;
    const during = incident === undefined ? [] : option('--incident', incident);
    return this.forGroup('remediate', ...planArguments(plan), ...during, '--execute');
  }

  undo(action: string): Command | undefined {
    return this.forGroup('undo', ...option('--id', action), '--execute');
  }

  close(): Command | undefined {
    return this.forGroup('close', '--reason', 'abandoned');
  }

  status(): Command | undefined {
    return this.forGroup('status');
  }

  history(): Command | undefined {
    return this.forGroup('history');
  }

  report(incident: string): Command {
    return this.deployed('report', ...option('--incident', incident));
  }

  restore(): Command | undefined {
    return this.forGroup('restore', '--execute');
  }

  doctor(): Command {
    return this.deployed('doctor');
  }

  advise(): Command {
    return ['lagwarden', 'advise', 'consumer.properties', '--per-record', '70ms'];
  }

  /** None where the group cannot be named, since without it a command would reach other teams' groups. */
  private forGroup(command: string, ...rest: string[]): Command | undefined {
    const { cluster, group } = this;
    if (group === undefined || group.length > MAX_ARGUMENT || group.includes('\0')) return undefined;
    return this.deployed(command, ...option('--cluster', cluster), ...option('--group', group), ...rest);
  }

  private deployed(...words: string[]): Command {
    return ['lagwarden', ...words, '--stack', this.deployment.stackName, '--region', this.deployment.region];
  }
}

/** The options of `lagwarden remediate` that ask for this plan and no more. */
export function planArguments(plan: Plan): string[] {
  return [
    ...['--action', plan.type],
    ...(plan.type === 'scale' ? ['--tasks', String(plan.tasks)] : []),
    ...('topics' in plan ? option('--topics', plan.topics.join(',')) : []),
    ...(plan.type === 'skip' && plan.before ? ['--before', new Date(plan.before).toISOString()] : []),
  ];
}

/** A value that starts with a dash could be taken for another option. */
function option(flag: string, value: string): string[] {
  return value.startsWith('-') ? [`${flag}=${value}`] : [flag, value];
}
