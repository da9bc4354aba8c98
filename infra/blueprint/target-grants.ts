// Reading targets, and the writes that the enabled actions need.

import { type Write, writesOf } from '../../functions/config/writes';
import type { ClusterConfig, Config, Rule, TargetConfig } from '../../functions/model/config';
import { arn, type Grant, type Places, policyName, type Region } from './grant';
import { kafkaResetGrants } from './kafka-grants';

export function targetsOf({ target, actions }: Rule): TargetConfig[] {
  return [target, actions.catchUp?.standby.target].filter((each) => each !== undefined);
}

/** A function target has none: asking it anything is an invocation, which could do anything. */
export function targetReadGrants(target: TargetConfig, places: Places): Grant[] {
  switch (target.type) {
    case 'ecs':
      return [
        {
          actions: ['ecs:DescribeServices'],
          resources: [arn(places, 'ecs', policyName(`service/${target.cluster}/*`))],
          reason: "read the services' task counts",
          wildcard: "It only reads, and naming each service of the cluster would use up the role's room for writes.",
        },
      ];
    case 'eventSourceMapping':
      return [
        {
          actions: ['lambda:GetEventSourceMapping'],
          resources: [mappingArn(target.uuid, places)],
          reason: "read the event source mappings' state",
        },
      ];
    case 'function':
      return [];
  }
}

/** What the remediator reads, besides, to plan an action or to tell what it would do. */
export function planningGrants(rule: Rule, places: Places): Grant[] {
  const parameters = [rule.actions.boost, rule.actions.degrade].flatMap((action) => action?.parameter ?? []);
  return [
    {
      actions: ['application-autoscaling:DescribeScalableTargets'],
      resources: targetsOf(rule).some(({ type }) => type === 'ecs') ? ['*'] : [],
      reason: 'see whether Auto Scaling manages a service',
      wildcard: 'This action takes no resource.',
    },
    {
      actions: ['ssm:GetParameter'],
      resources: parameters.map((name) => parameterArn(name, places)),
      reason: 'read the parameters that boost and degrade set',
    },
  ];
}

export function actionGrants(rule: Rule, config: Config, places: Places): Grant[] {
  const grants = writesOf(rule).flatMap(({ writes }) => writes.flatMap((write) => writeGrants(write, config, places)));
  // Even an action that only sets a parameter first asks the function how its consumers are.
  const asked = grants.length > 0 && rule.target?.type === 'function' ? [taskGrant(rule.target, places)] : [];
  return [...grants, ...asked];
}

function writeGrants(write: Write, config: Config, places: Places): Grant[] {
  switch (write.kind) {
    case 'tasks':
      return [taskGrant(write.target, places)];
    case 'scaling':
      return [
        {
          actions: ['application-autoscaling:RegisterScalableTarget'],
          resources: [arn(places, 'application-autoscaling', 'scalable-target/*')],
          conditions: {
            StringEquals: {
              'application-autoscaling:service-namespace': 'ecs',
              'application-autoscaling:scalable-dimension': 'ecs:service:DesiredCount',
            },
          },
          reason: "raise a service's minimum, or suspend its scaling while it is stopped",
          wildcard:
            "A scalable target's ARN holds an opaque id. Auto Scaling also checks the caller's right to update the service, which is granted by name.",
        },
        {
          // Auto Scaling tries these in the caller's name, and refuses the change if one is denied.
          actions: ['cloudwatch:DescribeAlarms', 'cloudwatch:PutMetricAlarm', 'cloudwatch:DeleteAlarms'],
          resources: ['*'],
          conditions: { StringEquals: { 'aws:CalledViaLast': 'application-autoscaling.amazonaws.com' } },
          reason: "pass Auto Scaling's check of its caller's rights",
          wildcard: "Auto Scaling's trial calls name no alarm. The condition keeps these from the function's own code.",
        },
      ];
    case 'parameter':
      return [
        {
          actions: ['ssm:PutParameter'],
          resources: [parameterArn(write.name, places)],
          reason: 'set these parameters and put them back (boost, degrade)',
        },
      ];
    case 'group':
    case 'topic':
      return kafkaResetGrants(config.clusters[write.cluster] as ClusterConfig, write.kind, write.name);
  }
}

function taskGrant(target: TargetConfig, places: Places): Grant {
  switch (target.type) {
    case 'ecs':
      return {
        actions: ['ecs:UpdateService'],
        resources: [arn(places, 'ecs', policyName(`service/${target.cluster}/${target.service}`))],
        reason: 'resize, restart, stop and start these services',
      };
    case 'eventSourceMapping':
      return {
        actions: ['lambda:UpdateEventSourceMapping'],
        resources: [mappingArn(target.uuid, places)],
        reason: 'resize, disable and enable these event source mappings',
      };
    case 'function':
      return { actions: ['lambda:InvokeFunction'], resources: [target.arn], reason: 'hand steps to these functions' };
  }
}

function mappingArn(uuid: string, places: Places): string {
  return arn(places, 'lambda', `event-source-mapping:${uuid}`);
}

export function parameterArn(name: string, places: Region): string {
  return arn(places, 'ssm', `parameter/${name.replace(/^\//, '')}`);
}
