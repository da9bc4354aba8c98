// What IAM is asked when a call arrives, after the Service Authorization Reference.

import { scalableTargetArn } from './auto-scaling';
import type { Call, Input } from './call';
import { nameOf } from './ecs';
import { arn } from './environment';
import { mappedFunctionArn } from './event-source-mapping';

export interface IamRequest {
  readonly action: string;
  readonly resource: string;
  readonly context: Readonly<Record<string, string | string[]>>;
}

/** Throws for a call that it does not know, so that a new one cannot go unchecked. */
export function iamRequests({ service, operation, input }: Call): IamRequest[] {
  const action = `${service}:${operation}`;
  const on = (resource: string, context: IamRequest['context'] = {}, as = action) => ({
    action: as,
    resource,
    context,
  });
  const items = (table: string, keys: string[]) =>
    on(named('dynamodb', 'table/', table), { 'dynamodb:LeadingKeys': keys });
  const ecsService = (cluster: string, name: string, as = action) =>
    on(
      arn('ecs', `service/${nameOf(cluster)}/${nameOf(name)}`),
      { 'ecs:cluster': named('ecs', 'cluster/', cluster) },
      as,
    );

  switch (action) {
    case 'dynamodb:GetItem':
    case 'dynamodb:DeleteItem':
      return [items(input.TableName, [input.Key.pk.S])];
    case 'dynamodb:PutItem':
      return [items(input.TableName, [input.Item.pk.S])];
    case 'dynamodb:Query':
      return [items(input.TableName, [input.ExpressionAttributeValues[':pk'].S])];
    case 'dynamodb:BatchGetItem':
      return Object.entries<Input>(input.RequestItems).map(([table, { Keys }]) =>
        items(table, [...new Set<string>(Keys.map((key: Input) => key.pk.S))]),
      );
    case 'cloudwatch:PutMetricData':
      return [on('*', { 'cloudwatch:namespace': input.Namespace })];
    case 'cloudwatch:DescribeAlarms':
    case 'cloudwatch:DescribeAlarmHistory':
    case 'cloudwatch:SetAlarmState': {
      // A call that names no alarm is about all of them. The simulator would take a star in a name for that too.
      const names = (input.AlarmNames ?? (input.AlarmName && [input.AlarmName]))?.map((name) =>
        name.replace(/[*?]/g, '_'),
      );
      return (names ?? ['*']).map((name) => on(arn('cloudwatch', `alarm:${name}`)));
    }
    case 'sns:Publish':
    case 'sns:GetTopicAttributes':
    case 'sns:ListSubscriptionsByTopic':
      return [on(input.TopicArn)];
    case 'ecs:DescribeServices':
      return input.services.map((name: string) => ecsService(input.cluster, name));
    case 'ecs:UpdateService':
      return [ecsService(input.cluster, input.service)];
    case 'ecs:ListTasks':
      return [on('*', { 'ecs:cluster': named('ecs', 'cluster/', input.cluster) })];
    case 'ecs:DescribeTasks':
    case 'ecs:StopTask':
      return [input.tasks ?? input.task].flat().map((task) => on(task));
    case 'application-autoscaling:DescribeScalableTargets':
      return [on('*')];
    case 'application-autoscaling:RegisterScalableTarget': {
      const [, cluster, name] = input.ResourceId.split('/');
      const context = {
        'application-autoscaling:service-namespace': input.ServiceNamespace,
        'application-autoscaling:scalable-dimension': input.ScalableDimension,
      };
      // Application Auto Scaling also tries the caller's own permissions on the service.
      const tried = ['ecs:DescribeServices', 'ecs:UpdateService'].map((as) => ecsService(cluster, name, as));
      return [on(scalableTargetArn(input.ResourceId), context), ...tried];
    }
    case 'lambda:GetEventSourceMapping':
    case 'lambda:UpdateEventSourceMapping':
      return [
        on(arn('lambda', `event-source-mapping:${input.UUID}`), {
          'lambda:FunctionArn': mappedFunctionArn(input.UUID),
        }),
      ];
    case 'lambda:Invoke':
      return [on(named('lambda', 'function:', input.FunctionName), {}, 'lambda:InvokeFunction')];
    case 'cloudformation:DescribeStacks':
      return [on(input.StackName)];
    case 'ssm:GetParameter':
    case 'ssm:PutParameter':
      return [on(named('ssm', 'parameter/', input.Name.replace(/^\//, '')))];
    case 'secretsmanager:GetSecretValue':
      // A secret's ARN ends in six random characters.
      return [on(input.SecretId.startsWith('arn:') ? input.SecretId : arn(service, `secret:${input.SecretId}-a1B2c3`))];
    default:
      throw new Error(`iam-requests.ts does not say what IAM is asked for ${action}.`);
  }
}

function named(service: string, kind: string, nameOrArn: string): string {
  return nameOrArn.startsWith('arn:') ? nameOrArn : arn(service, `${kind}${nameOrArn}`);
}
