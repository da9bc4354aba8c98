// A Lambda function that consumes through an event source mapping. Its tasks are its minimum of provisioned pollers,
// or one in on-demand mode. Lambda adds pollers as it sees fit, and does not say how many run.

import {
  type EventSourceMappingConfiguration,
  GetEventSourceMappingCommand,
  type LambdaClient,
  UpdateEventSourceMappingCommand,
} from '@aws-sdk/client-lambda';
import { Refusal } from '../../model/refusal';
import { type Change, isEmpty, type Settings, type TargetDriver, type TargetState, type WriteOutcome } from '../target';

const HIGHEST_MINIMUM_POLLERS = 200;

type MappingState = TargetState & { readonly mapping: EventSourceMappingConfiguration };

export class EventSourceMappingDriver implements TargetDriver<MappingState> {
  readonly name: string;

  constructor(
    private readonly uuid: string,
    private readonly lambda: Pick<LambdaClient, 'send'>,
  ) {
    this.name = `Event source mapping ${uuid}`;
  }

  async read(): Promise<MappingState> {
    const mapping = await this.get();
    const { State = '', ProvisionedPollerConfig: pollers } = mapping;
    const provisioned = pollers?.MinimumPollers !== undefined || pollers?.MaximumPollers !== undefined;
    const tasks = pollers?.MinimumPollers ?? 1;
    const enabled = !['Disabling', 'Disabled'].includes(State);
    const unfit = this.whyUnfit(mapping);
    const source = mapping.AmazonManagedKafkaEventSourceConfig ?? mapping.SelfManagedKafkaEventSourceConfig;
    const onDemand = `${this.name} is in on-demand mode, where Lambda scales the pollers itself.`;
    const restart = `${this.name} has no tasks to replace: Lambda runs its pollers.`;
    return {
      mapping,
      desired: enabled ? tasks : 0,
      running: ['Creating', 'Enabling', 'Disabled'].includes(State) ? 0 : tasks,
      deploying: State === 'Creating',
      // Lambda refuses an update in any other state.
      busy: State !== 'Enabled' && State !== 'Disabled',
      selfScaling: true,
      group: source?.ConsumerGroupId,
      stopped: State === 'Disabled',
      settings: { enabled, ...(provisioned && { tasks }) },
      ...(provisioned && { maxTasks: Math.min(pollers?.MaximumPollers ?? Infinity, HIGHEST_MINIMUM_POLLERS) }),
      cannot: { scale: unfit ?? (provisioned ? undefined : onDemand), stop: unfit, start: unfit, restart },
    };
  }

  settingsFor(goal: Change['kind'], tasks: number, { settings }: MappingState): Settings {
    if (goal === 'resize') return { tasks };
    return goal === 'stop' ? { enabled: false } : { enabled: true, ...('tasks' in settings && { tasks }) };
  }

  async write(settings: Settings, { mapping, busy }: MappingState): Promise<WriteOutcome> {
    // `Updating` hides whether the mapping is enabled, so nothing can be concluded from it.
    if (isEmpty(settings) && mapping.State !== 'Updating') return 'done';
    if (busy) return 'pending';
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
}
