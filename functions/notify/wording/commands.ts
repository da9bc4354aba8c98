// The commands that pages print. Each names its stack and region, so that it works when pasted anywhere.

import { writePartition } from '../../fields/partitions';
import type { Deployment } from '../../model/deployment';
import type { Plan } from '../../model/plan';
import type { Subject } from '../../store/notification-log';
import type { Command } from '../page';

/** A longer name would crowd a chat message out, and an argument cannot hold a NUL. */
const MAX_ARGUMENT = 255;
const MAX_GROUP_ARGUMENTS = 2000;

export class Commands {
  constructor(
    private readonly deployment: Pick<Deployment, 'stackName' | 'region'>,
    private readonly cluster: string,
    private readonly group?: string,
  ) {}

  pause(): Command | undefined {
    return this.forGroup('pause', '--for', '2h', '--reason', 'investigating');
  }

  /** Of `groups`, or else of its own group, or else of its cluster. */
  silence(groups?: readonly string[]): Command | undefined {
    const rest = ['--for', '2h', '--reason', 'investigating'];
    if (this.group !== undefined) return this.forGroup('silence', ...rest);
    const named = groups?.flatMap((group) => option('--group', group)) ?? [];
    return this.deployed('silence', ...option('--cluster', this.cluster), ...named, ...rest);
  }

  /** The groups of this cluster that one command has room for. */
  nameable(subjects: readonly Subject[]): string[] {
    let length = 0;
    return subjects.flatMap(({ cluster, group }) => {
      if (cluster !== this.cluster || !isNameable(group)) return [];
      length += ` --group ${group}`.length;
      return length <= MAX_GROUP_ARGUMENTS ? [group] : [];
    });
  }

  overview(): Command {
    return this.deployed('status');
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

  /** It only shows the plan, since a person must first fill in the offset. */
  preview(plan: Plan): Command | undefined {
    return this.forGroup('remediate', ...planArguments(plan));
  }

  redrive(action: string | undefined): Command | undefined {
    return this.forGroup('redrive', ...(action === undefined ? [] : option('--id', action)));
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
    if (!isNameable(group)) return undefined;
    return this.deployed(command, ...option('--cluster', cluster), ...option('--group', group), ...rest);
  }

  private deployed(...words: string[]): Command {
    return ['lagwarden', ...words, '--stack', this.deployment.stackName, '--region', this.deployment.region];
  }
}

function isNameable(group: string | undefined): group is string {
  return group !== undefined && group.length <= MAX_ARGUMENT && !group.includes('\0');
}

/** The options of `lagwarden remediate` that ask for this plan and no more. */
export function planArguments(plan: Plan): string[] {
  return [
    ...['--action', plan.type],
    ...(plan.type === 'scale' ? ['--tasks', String(plan.tasks)] : []),
    ...('topics' in plan ? option('--topics', plan.topics.join(',')) : []),
    ...('partition' in plan ? option('--partition', writePartition(plan)) : []),
    ...('through' in plan && plan.through ? ['--through', plan.through] : []),
    ...(plan.type === 'skip' && plan.before ? ['--before', new Date(plan.before).toISOString()] : []),
  ];
}

/** A value that starts with a dash could be taken for another option. */
function option(flag: string, value: string): string[] {
  return value.startsWith('-') ? [`${flag}=${value}`] : [flag, value];
}
