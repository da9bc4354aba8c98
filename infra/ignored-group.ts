import type { Alarm, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { show } from '../functions/fields/problems';
import type { IWatchedGroup } from './watched-group';

/** A graph or an alarm of the app's own on such a rule would stay empty for ever, so asking for one fails at synth. */
export class IgnoredGroup implements IWatchedGroup {
  constructor(
    private readonly constructPath: string,
    private readonly match: string,
  ) {}

  get growthAlarm(): Alarm {
    throw this.lacks('alarm');
  }

  get severityAlarm(): Alarm {
    throw this.lacks('alarm');
  }

  metricLag(): Metric {
    throw this.lacks('metric');
  }

  metricLagGrowth(): Metric {
    throw this.lacks('metric');
  }

  metricTimeLag(): Metric {
    throw this.lacks('metric');
  }

  metricSeverity(): Metric {
    throw this.lacks('metric');
  }

  private lacks(what: string): Error {
    return new Error(`${this.constructPath}: the rule ${show(this.match)} has ignore: true, so it has no ${what}.`);
  }
}
