import type * as fields from '../fields';
import type { TargetConfig, TargetOf } from '../model/config';
import type { Service } from '../model/snapshot';
import { ecs } from './ecs';
import { eventSourceMapping } from './event-source-mapping';
import { ownFunction } from './function';
import type { TargetKind } from './kind';
import { kubernetes } from './kubernetes';

export const TARGET_KINDS: { readonly [Type in TargetConfig['type']]: TargetKind<TargetOf<Type>> } = {
  ecs,
  kubernetes,
  eventSourceMapping,
  function: ownFunction,
};

export function kindOf({ type }: TargetConfig): TargetKind<TargetConfig> {
  return TARGET_KINDS[type] as TargetKind<TargetConfig>;
}

/** Groups that share a service share its key, and with it one lease and one ledger. */
export function targetKey(target: TargetConfig): string {
  return `${target.type}/${kindOf(target).key(target)}`;
}

/** Its task count moves with no one's doing. On Kubernetes only its `state` tells. */
export function isAutoScaled(target: TargetConfig | undefined, state?: Service): boolean {
  return (target && kindOf(target).isAutoScaled?.(target)) ?? state?.autoscaler !== undefined;
}

export function targetField(using: typeof fields): fields.Field<TargetConfig> {
  const kinds = Object.entries(TARGET_KINDS).map(([type, { settings, doc }]) => [
    type,
    using.section<object>(settings(using)).describe(doc),
  ]);
  return using.oneOf(
    Object.fromEntries(kinds),
    '{ ecs: { cluster: apps, service: billing } }',
  ) as fields.Field<TargetConfig>;
}
