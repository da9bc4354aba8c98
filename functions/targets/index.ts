import type { TargetConfig } from '../model/config';

/** Groups that share a service share its key, and with it one lease and one ledger. */
export function targetKey(target: TargetConfig): string {
  switch (target.type) {
    case 'ecs':
      return `ecs/${target.cluster}/${target.service}`;
    case 'eventSourceMapping':
      return `eventSourceMapping/${target.uuid}`;
    case 'function':
      return `function/${target.arn}/${target.workload}`;
  }
}

/** Its task count moves with no one's doing. */
export function isAutoScaled(target: TargetConfig | undefined): boolean {
  return target?.type === 'ecs' && target.autoScaling;
}
