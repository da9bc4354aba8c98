// Reading targets, and the writes that the enabled actions need.

import type { Write } from '../../functions/actions/definition';
import { writesOf } from '../../functions/config/writes';
import {
  type ClusterConfig,
  type Config,
  parametersOf,
  type Rule,
  standbyOf,
  type TargetConfig,
} from '../../functions/model/config';
import { arn, type Grant, type Places, type Region } from '../../functions/model/grant';
import { kindOf } from '../../functions/targets';
import type { Grants } from '../../functions/targets/kind';
import { kafkaResetGrants } from './kafka-grants';
import { secretGrants } from './secret-grants';

export function targetsOf(rule: Rule): TargetConfig[] {
  return [rule.target, standbyOf(rule)?.target].filter((each) => each !== undefined);
}

export function targetGrants(use: keyof Grants, target: TargetConfig, places: Places): readonly Grant[] {
  const secret = use === 'read' && target.type === 'kubernetes' ? target.connection.secret : undefined;
  return [
    ...(kindOf(target).grants(target, places)[use] ?? []),
    ...secretGrants(secret ? [secret] : [], places, 'log in to Kubernetes'),
  ];
}

/** What the remediator reads, besides, to plan an action or to tell what it would do. */
export function planningGrants(rule: Rule, places: Places): Grant[] {
  return [
    ...targetsOf(rule).flatMap((target) => targetGrants('plan', target, places)),
    {
      actions: ['ssm:GetParameter'],
      resources: parametersOf(rule).map((name) => parameterArn(name, places)),
      reason: 'read the parameters that boost and degrade set',
    },
  ];
}

export function actionGrants(rule: Rule, config: Config, places: Places): Grant[] {
  const grants = writesOf(rule).flatMap(({ writes }) => writes.flatMap((write) => writeGrants(write, config, places)));
  // Even an action that only sets a parameter first asks the target how its consumers are.
  const invoked = grants.length > 0 && rule.target && kindOf(rule.target).invokes ? rule.target : undefined;
  return [...grants, ...(invoked ? targetGrants('tasks', invoked, places) : [])];
}

function writeGrants(write: Write, config: Config, places: Places): readonly Grant[] {
  if ('target' in write) return targetGrants(write.kind, write.target, places);
  if (write.kind !== 'parameter') {
    return kafkaResetGrants(config.clusters[write.cluster] as ClusterConfig, write.kind, write.name);
  }
  const reason = 'set these parameters and put them back (boost, degrade)';
  return [{ actions: ['ssm:PutParameter'], resources: [parameterArn(write.name, places)], reason }];
}

export function parameterArn(name: string, places: Region): string {
  return arn(places, 'ssm', `parameter/${name.replace(/^\//, '')}`);
}
