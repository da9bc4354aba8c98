import { Stack } from 'aws-cdk-lib';
import { type IRole, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import { Construct } from 'constructs';
import type { Config } from '../../functions/model/config';
import { type SchedulePlan, schedulePlans } from '../blueprint/blueprint';

export class Schedules extends Construct {
  readonly role: IRole;

  constructor(
    scope: Construct,
    id: string,
    private readonly config: Config,
    functions: Record<'sampler' | 'remediator', IFunction>,
  ) {
    super(scope, id);
    const conditions = { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } };
    this.role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('scheduler.amazonaws.com', { conditions }) });
    for (const plan of schedulePlans(config)) this.add(plan, functions[plan.invokes as keyof typeof functions]);
  }

  add({ id, invokes, everyMinutes, payload }: SchedulePlan, { functionArn }: IFunction): void {
    const schedule = new CfnSchedule(this, id, {
      description: `Runs the ${invokes} of Lagwarden ${this.config.name}`,
      scheduleExpression: `rate(${everyMinutes} ${everyMinutes === 1 ? 'minute' : 'minutes'})`,
      flexibleTimeWindow: { mode: 'OFF' },
      target: {
        arn: functionArn,
        roleArn: this.role.roleArn,
        input: JSON.stringify(payload),
        // The default is 185 retries over a day.
        retryPolicy: { maximumRetryAttempts: 0, maximumEventAgeInSeconds: 60 },
      },
    });
    schedule.node.addDependency(this.role);
  }
}
