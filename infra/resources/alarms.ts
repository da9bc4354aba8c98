import { Duration, NestedStack } from 'aws-cdk-lib';
import { Alarm, type CfnAlarm, ComparisonOperator, Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import type { Rule } from '../../functions/model/config';
import type { AlarmPlan } from '../blueprint/alarms';
import { alarmStackOf } from '../blueprint/stacks';

/** For a new stack's schedules to start and its functions to get their network interfaces. */
const WARM_UP_MINUTES = 10;

export function alarmStackFor(scope: Construct, rule: Rule): NestedStack {
  const id = alarmStackOf(rule);
  const description = "Alarms of some of Lagwarden's rules";
  return (scope.node.tryFindChild(id) as NestedStack | undefined) ?? new NestedStack(scope, id, { description });
}

export function metricOf({ namespace, metric, dimensions, statistic, periodSeconds }: AlarmPlan): Metric {
  const period = Duration.seconds(periodSeconds);
  return new Metric({ namespace, metricName: metric, dimensionsMap: dimensions, statistic, period });
}

export function createAlarm(scope: Construct, id: string, plan: AlarmPlan, topic: ITopic): Alarm {
  const { firesOn, periods } = plan;
  const alarm = new Alarm(scope, id, {
    alarmName: plan.name,
    alarmDescription: plan.description,
    metric: metricOf(plan),
    evaluationPeriods: periods.of,
    datapointsToAlarm: periods.breaching,
    ...(firesOn === 'silence'
      ? {
          threshold: 1,
          comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
          treatMissingData: TreatMissingData.BREACHING,
        }
      : {
          threshold: firesOn.above,
          comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
          treatMissingData: firesOn.missingIsFine ? TreatMissingData.NOT_BREACHING : TreatMissingData.IGNORE,
        }),
  });
  alarm.addAlarmAction(new SnsAction(topic));
  if (firesOn === 'silence') {
    // Or it would fire as it is created. The property is newer than some versions of the CDK and of cfn-lint.
    const resource = alarm.node.defaultChild as CfnAlarm;
    resource.addMetadata('cfn-lint', { config: { ignore_checks: ['E3002'] } });
    resource.addPropertyOverride('WarmUpConfiguration', {
      WarmUpPeriodDurationInMinutes: WARM_UP_MINUTES + plan.periodSeconds / 60,
    });
  }
  return alarm;
}
