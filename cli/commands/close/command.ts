import { show } from '../../../functions/fields/problems';
import { HEADLINES } from '../../../functions/reports/sentences';
import { requestClose } from '../../../functions/store/controls';
import { readStatuses } from '../../../functions/store/statuses';
import { printable } from '../../../functions/wording/quoting';
import { oneGroup } from '../../common/stack/known-groups';
import { openStack } from '../../common/stack/options';
import { reasonOption } from '../../common/stack/reason';
import { type GroupOptions, withScopeOptions } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';
import { printResult } from '../../common/terminal/output';

interface CloseOptions extends GroupOptions {
  readonly reason: string;
}

export function closeCommand(): Command {
  const command = new Command('close')
    .summary("end an abandoned group's incident")
    .description(
      'Closes an incident that can never end by itself, such as that of a group which was abandoned or has ' +
        "vanished. It takes effect at the sampler's next round, and changes nothing in Kafka.",
    )
    .addOption(reasonOption());
  return withScopeOptions(command, 'required')
    .examples(['The service was retired', "close --group old-exporter --reason 'retired in March'"])
    .action(run);
}

async function run(options: CloseOptions): Promise<void> {
  const stack = await openStack(options);
  const { cluster, group } = await oneGroup(stack.table, (await stack.deployment()).config, options);
  const shards = await readStatuses(stack.table, cluster);
  const status = shards.flatMap(({ groups }) => groups).find((each) => each.group === group);
  if (!status?.incident || status.incident.closed) {
    throw new Error(`${show(group)} has no open incident. See those that are open with: lagwarden status`);
  }
  const incident = status.incident.id;
  await requestClose(stack.table, { incident, at: Date.now(), reason: options.reason, by: await stack.operator() });
  printResult(options, { cluster, group, incident }, () => [
    printable(
      `Incident ${incident} (${cluster}/${group}: ${HEADLINES[status.diagnosis]}) closes at the sampler's next round.`,
    ),
  ]);
}
