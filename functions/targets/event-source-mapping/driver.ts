// A Lambda function that consumes through an event source mapping. Its tasks are its minimum of provisioned pollers,
// or one in on-demand mode. Lambda adds pollers as it sees fit, and does not say how many run.

import {
  type EventSourceMappingConfiguration,
  GetEventSourceMappingCommand,
  type LambdaClient,
  UpdateEventSourceMappingCommand,
} from '@aws-sdk/client-lambda';
import { Refusal } from '../../model/refusal';
import { changeTo, isEmpty, requireAble, settingsToApply, settingsToRevert } from '../changes';
import type { Change, ManagedTarget, Restart, Settings, TargetState, WriteOutcome } from '../target';

const HIGHEST_MINIMUM_POLLERS = 200;

export class EventSourceMappingTarget implements ManagedTarget {
  private readonly name: string;
  private readonly cannotRestart: string;

  constructor(
    private readonly uuid: string,
    private readonly lambda: Pick<LambdaClient, 'send'>,
  ) {
    this.name = `Event source mapping ${uuid}`;
    this.cannotRestart = `${this.name} has no tasks to replace: Lambda runs its pollers.`;
  }

  async view(): Promise<TargetState> {
    return this.stateOf(await this.get());
  }

  async planResize(tasks: number, earlier?: Change): Promise<Change> {
    return changeTo('resize', { tasks }, await this.ready('resize', tasks), earlier);
  }

  async planStop(): Promise<Change> {
    return changeTo('stop', { enabled: false }, await this.ready('stop'));
  }

  async planStart(tasks: number): Promise<Change> {
    const state = await this.ready('start', tasks);
    return changeTo('start', { enabled: true, ...('tasks' in state.settings && { tasks }) }, state);
  }

  async planRestart(): Promise<Restart> {
    throw new Refusal('target-cannot', this.cannotRestart);
  }

  async restart(): Promise<void> {
    throw new Refusal('target-cannot', this.cannotRestart);
  }

  async apply(change: Change): Promise<WriteOutcome> {
    const mapping = await this.get();
    const state = this.stateOf(mapping);
    const unset = settingsToApply(change, state);
    if (!unset || (change.kind === 'resize' && state.desired === 0)) return 'yielded';
    return this.update(mapping, unset);
  }

  async revert(change: Change): Promise<WriteOutcome> {
    const mapping = await this.get();
    const { back, outcome } = settingsToRevert(change, this.stateOf(mapping));
    return (await this.update(mapping, back)) === 'pending' ? 'pending' : outcome;
  }

  private async ready(kind: Change['kind'], tasks?: number): Promise<TargetState> {
    const mapping = await this.get();
    const state = this.stateOf(mapping);
    requireAble(this.name, { ...state, deploying: !isSettled(mapping) }, kind, tasks);
    return state;
  }

  private stateOf(mapping: EventSourceMappingConfiguration): TargetState {
    const { State = '', ProvisionedPollerConfig: pollers } = mapping;
    const provisioned = pollers?.MinimumPollers !== undefined || pollers?.MaximumPollers !== undefined;
    const tasks = pollers?.MinimumPollers ?? 1;
    const enabled = !['Disabling', 'Disabled'].includes(State);
    const unfit = this.whyUnfit(mapping);
    const source = mapping.AmazonManagedKafkaEventSourceConfig ?? mapping.SelfManagedKafkaEventSourceConfig;
    return {
      desired: enabled ? tasks : 0,
      running: ['Creating', 'Enabling', 'Disabled'].includes(State) ? 0 : tasks,
      deploying: State === 'Creating',
      selfScaling: true,
      group: source?.ConsumerGroupId,
      stopped: State === 'Disabled',
      settings: { enabled, ...(provisioned && { tasks }) },
      ...(provisioned && { maxTasks: Math.min(pollers?.MaximumPollers ?? Infinity, HIGHEST_MINIMUM_POLLERS) }),
      cannot: {
        restart: this.cannotRestart,
        ...(!provisioned && { scale: `${this.name} is in on-demand mode, where Lambda scales the pollers itself.` }),
        ...(unfit && { scale: unfit, skip: unfit, catchUp: unfit }),
      },
      cannotStart: unfit,
    };
  }

  private whyUnfit(mapping: EventSourceMappingConfiguration): string | undefined {
    if (!mapping.Topics?.length) return `${this.name} does not read from Kafka.`;
    if (mapping.SelfManagedKafkaEventSourceConfig?.ConsumptionMode !== 'Queue') return undefined;
    return `${this.name} is in Queue mode: it reads through a share group, which has no committed offsets.`;
  }

  private async get(): Promise<EventSourceMappingConfiguration> {
    const mapping = await this.lambda
      .send(new GetEventSourceMappingCommand({ UUID: this.uuid }))
      .catch((error: Error) => {
        if (error.name === 'ResourceNotFoundException') return undefined;
        throw error;
      });
    if (!mapping || mapping.State === 'Deleting') throw new Refusal('target-missing', `${this.name} does not exist.`);
    return mapping;
  }

  private async update(mapping: EventSourceMappingConfiguration, settings: Settings): Promise<'done' | 'pending'> {
    // `Updating` hides whether the mapping is enabled, so nothing can be concluded from it.
    if (isEmpty(settings) && mapping.State !== 'Updating') return 'done';
    if (!isSettled(mapping)) return 'pending';
    const { enabled, tasks } = settings;
    const command = new UpdateEventSourceMappingCommand({
      UUID: this.uuid,
      Enabled: enabled,
      ...(tasks !== undefined && {
        ProvisionedPollerConfig: { ...mapping.ProvisionedPollerConfig, MinimumPollers: tasks },
      }),
    });
    try {
      await this.lambda.send(command);
      return 'done';
    } catch (error) {
      if ((error as Error).name === 'ResourceInUseException') return 'pending';
      throw error;
    }
  }
}

/** Lambda refuses an update in any other state. */
function isSettled({ State }: EventSourceMappingConfiguration): boolean {
  return State === 'Enabled' || State === 'Disabled';
}
