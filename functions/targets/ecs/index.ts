import type { TargetOf } from '../../model/config';
import { arn, type Grant, policyName } from '../../model/grant';
import type { TargetKind } from '../kind';

export const ecs: TargetKind<TargetOf<'ecs'>> = {
  doc: 'An ECS service.',
  evicts: true,
  settings: ({ id, flag, required, setting, optional }) => ({
    cluster: required(id.ecsName, "The ECS cluster's name."),
    service: required(id.ecsName, "The ECS service's name."),
    autoScaling: setting(flag(), 'Whether Application Auto Scaling manages the service.', false),
    stopBehindLoadBalancer: optional(flag(), 'Whether an action may stop it although it takes requests.', '`false`'),
  }),
  key: ({ cluster, service }) => `${cluster}/${service}`,
  isAutoScaled: ({ autoScaling }) => autoScaling,
  grants: ({ cluster, service }, places) => ({
    read: [
      {
        actions: ['ecs:DescribeServices'],
        resources: [arn(places, 'ecs', policyName(`service/${cluster}/*`))],
        reason: "read the services' task counts",
        wildcard: "It only reads, and naming each service of the cluster would use up the role's room for writes.",
      },
    ],
    plan: [
      {
        actions: ['application-autoscaling:DescribeScalableTargets'],
        resources: ['*'],
        reason: 'see whether Auto Scaling manages a service',
        wildcard: 'This action takes no resource.',
      },
    ],
    tasks: [
      {
        actions: ['ecs:UpdateService'],
        resources: [arn(places, 'ecs', policyName(`service/${cluster}/${service}`))],
        reason: 'resize, restart, stop and start these services',
      },
    ],
    evict: [
      {
        actions: ['ecs:ListTasks'],
        resources: ['*'],
        conditions: { ArnEquals: { 'ecs:cluster': arn(places, 'ecs', policyName(`cluster/${cluster}`)) } },
        reason: "list a service's tasks (restart.onlyStuck)",
        wildcard: 'This action names no service. The condition limits it to one cluster.',
      },
      {
        actions: ['ecs:DescribeTasks', 'ecs:StopTask'],
        resources: [arn(places, 'ecs', policyName(`task/${cluster}/*`))],
        reason: 'find a stuck task and stop it (restart.onlyStuck)',
        wildcard: "A task's ARN names its cluster and not its service, so this covers every task of the cluster.",
      },
    ],
    scaling: [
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
          "A scalable target's ARN holds an opaque id. Auto Scaling also checks the caller's permission to update the service, which is granted by name.",
      } as Grant,
      {
        // Auto Scaling tries these in the caller's name, and refuses the change if one is denied.
        actions: ['cloudwatch:DescribeAlarms', 'cloudwatch:PutMetricAlarm', 'cloudwatch:DeleteAlarms'],
        resources: ['*'],
        conditions: { StringEquals: { 'aws:CalledViaLast': 'application-autoscaling.amazonaws.com' } },
        reason: "pass Auto Scaling's check of its caller's permissions",
        wildcard: "Auto Scaling's trial calls name no alarm. The condition keeps these from the function's own code.",
      },
    ],
  }),
};
