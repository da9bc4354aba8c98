// What a Lagwarden puts in its stack.

import { Duration, Tags } from 'aws-cdk-lib';
import { LOCATOR_DESCRIPTION } from '../../functions/model/deployment';
import { type GroupProps, Lagwarden, type LagwardenProps } from '../../infra';
import { everyProp } from './estate';
import { clusters, newStack, Synthesis } from './synthesis';

function synthesize(groups: GroupProps[], props: Partial<LagwardenProps> = {}): Synthesis {
  const stack = newStack();
  new Lagwarden(stack, 'Lag', { name: 'shop', clusters, groups, ...props });
  Tags.of(stack).add('team', 'data');
  return new Synthesis(stack);
}

const plain = synthesize([{ match: 'billing' }, { match: 'größe-*', growth: 50 }]);
const fullStack = newStack();
everyProp(fullStack);
const full = new Synthesis(fullStack);
const topic = (part: string): string => `<${plain.one('AWS::SNS::Topic', part).id}>`;

describe('alarms', () => {
  test('a named rule alarms at once on growth and on severity, and tells the remediator', () => {
    const common = {
      Namespace: 'Lagwarden',
      Dimensions: [
        { Name: 'Cluster', Value: 'main' },
        { Name: 'Group', Value: 'billing' },
      ],
      Statistic: 'Maximum',
      Period: 60,
      EvaluationPeriods: 1,
      ComparisonOperator: 'GreaterThanThreshold',
      TreatMissingData: 'ignore',
      AlarmActions: [expect.stringContaining('TopicsAlarms')],
    };
    expect(plain.alarm('shop/main/billing/LagGrowth')).toMatchObject({
      ...common,
      MetricName: 'LagGrowth',
      Threshold: 10_000,
    });
    expect(plain.alarm('shop/main/billing/Severity')).toMatchObject({
      ...common,
      MetricName: 'Severity',
      Threshold: 0,
    });
  });

  test("a pattern's alarms watch its worst values, under a name that CloudWatch takes", () => {
    const { Dimensions, Threshold } = plain.alarm('shop/main/gr%C3%B6%C3%9Fe-*/LagGrowth');
    expect([Dimensions[1], Threshold]).toEqual([{ Name: 'Rule', Value: 'gr%C3%B6%C3%9Fe-*' }, 50]);
  });

  test('each period is one that the CDK offers and every sample fills', () => {
    const seconds = [10, 12, 15, 20, 30, 60, 120];
    const each = seconds.map((every) => [`c${every}`, { ...clusters.main, sampleEvery: Duration.seconds(every) }]);
    const stack = synthesize(
      seconds.map((every) => ({ match: 'a', cluster: `c${every}` })),
      { clusters: Object.fromEntries(each) },
    );
    expect(seconds.map((every) => stack.alarm(`shop/c${every}/a/Severity`).Period)).toEqual([
      10, 30, 30, 30, 30, 60, 120,
    ]);
  });

  test('each shard has a heartbeat alarm, and each cluster one for blindness', () => {
    const names = full.all('AWS::CloudWatch::Alarm').map(({ Properties }) => Properties.AlarmName);
    expect(names.filter((name) => /watchdog:.*main/.test(name))).toEqual([
      'shop/watchdog:Silent/main/0',
      'shop/watchdog:Silent/main/1',
      'shop/watchdog:Blind/main',
    ]);
  });

  test('the watchdog calls people directly, and a new stack tells them nothing', () => {
    const alarms = plain.all('AWS::CloudWatch::Alarm').map(({ Properties }) => Properties);
    const watchdog = alarms.filter(({ AlarmName }) => AlarmName.includes('watchdog:'));
    expect(watchdog).toHaveLength(5);
    for (const { AlarmActions, OKActions, TreatMissingData, WarmUpConfiguration } of watchdog) {
      expect([AlarmActions, OKActions]).toEqual([[topic('Watchdog')], [topic('Alarms')]]);
      expect(WarmUpConfiguration !== undefined).toBe(TreatMissingData === 'breaching');
    }
    expect(plain.alarm('shop/watchdog:Silent/main/0').TreatMissingData).toBe('breaching');
  });

  test('the alarm for a long hold gives the command that ends it', () => {
    expect(plain.alarm('shop/watchdog:HeldTooLong').AlarmDescription).toContain(
      'lagwarden restore --stack shop --region eu-west-1. Add --target',
    );
  });

  test('the longest names fit', () => {
    const cluster = 'c'.repeat(64);
    const stack = synthesize([{ match: 'ü'.repeat(5000) }], {
      name: 'n'.repeat(40),
      clusters: { [cluster]: clusters.main },
    });
    for (const { Properties } of stack.all('AWS::CloudWatch::Alarm')) {
      expect(Properties.AlarmName.length).toBeLessThanOrEqual(255);
      expect(Properties.AlarmDescription.length).toBeLessThanOrEqual(1024);
    }
  });
});

test('adding and reordering rules changes no resource of the others, nor any id', () => {
  const rules = Array.from({ length: 20 }, (_, index) => ({ match: `group-${index}` }));
  const [before, after] = [synthesize(rules), synthesize([{ match: 'new' }, ...rules.toReversed()])];
  const kept = [...before.all('AWS::CloudWatch::Alarm'), ...before.all('AWS::DynamoDB::Table')];
  expect(kept.map(({ id }) => after.resources[id])).toEqual(kept);
  expect(Object.keys(after.resources)).toEqual(expect.arrayContaining(Object.keys(before.resources)));
});

test('the ids of what holds state or a subscriber never change', () => {
  const ids = ['AWS::DynamoDB::Table', 'AWS::KMS::Key', 'AWS::SNS::Topic'].flatMap((type) => plain.all(type));
  const alarm = plain
    .all('AWS::CloudWatch::Alarm')
    .find(({ Properties }) => Properties.AlarmName.endsWith('g/Severity'));
  expect([...ids.map(({ id }) => id), alarm.file, alarm.id]).toMatchInlineSnapshot(`
[
  "LagTable0D1E4EAF",
  "LagTopicsKey0C201CC8",
  "LagTopicsAlarms2ADD28F1",
  "LagTopicsWatchdogF0E08E1D",
  "LagTopicsChanneldefaultC059447D",
  "ShopLagAlarmsPart52E0AED79.nested.template.json",
  "Severityed61b6e57cbd2b67C978C2C9",
]
`);
});

test('the table outlives the stack', () => {
  expect(plain.one('AWS::DynamoDB::Table')).toMatchObject({
    DeletionPolicy: 'Retain',
    UpdateReplacePolicy: 'Retain',
    Properties: { TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true } },
  });
});

test('each shard has a schedule, the remediator has its own, and none retries', () => {
  const schedules = full.all('AWS::Scheduler::Schedule').map(({ Properties }) => Properties);
  expect(schedules.map(({ Target, ScheduleExpression }) => `${Target.Input} ${ScheduleExpression}`)).toEqual(
    expect.arrayContaining([
      '{"cluster":"main","shard":0} rate(1 minute)',
      '{"cluster":"main","shard":1} rate(1 minute)',
      '{"cluster":"plain","shard":0} rate(2 minutes)',
      '{"tick":true} rate(1 minute)',
    ]),
  );
  expect(schedules.map(({ Target }) => Target.RetryPolicy.MaximumRetryAttempts)).toEqual(Array(7).fill(0));
  expect(full.all('AWS::Lambda::EventInvokeConfig').map(({ Properties }) => Properties.MaximumRetryAttempts)).toEqual([
    0, 0,
  ]);
});

test('only the functions that talk to Kafka are in the VPC', () => {
  const functions = full.all('AWS::Lambda::Function').map(({ Properties }) => Properties);
  expect(functions.map(({ FunctionName, VpcConfig }) => [FunctionName, VpcConfig?.SubnetIds])).toEqual([
    ['shop-sampler', ['subnet-0a1b2c3d']],
    ['shop-remediator', ['subnet-0a1b2c3d']],
    ['shop-widget', undefined],
    ['shop-deploy-guard', undefined],
  ]);
  expect(full.allowed('Sampler', 'ec2:CreateNetworkInterface')).toEqual(['*']);
  expect(plain.allowed('Sampler', 'ec2:CreateNetworkInterface')).toEqual([]);
  expect(full.all('AWS::Logs::LogGroup').map(({ Properties }) => Properties.RetentionInDays)).toEqual([7, 7, 7, 7]);
});

test("the app's tags reach what is made last", () => {
  expect(plain.one('AWS::Lambda::Function', 'Guard').Properties.Tags).toEqual([{ Key: 'team', Value: 'data' }]);
});

test('an output tells the CLI where things are', () => {
  const { Value } = plain.outputs.find(({ Description }) => Description === LOCATOR_DESCRIPTION);
  expect(JSON.parse(Value)).toMatchObject({
    name: 'shop',
    dashboard: 'shop-eu-west-1',
    table: expect.stringContaining('Table'),
  });
});

describe("CloudFormation's order", () => {
  const step = (name: string): string => full.one(`Custom::Lagwarden${name}`).id;
  const remediator = [full.one('AWS::Lambda::Function', 'Remediator'), ...full.policies('Remediator')].map(
    ({ id }) => id,
  );

  test('the remediator keeps its permissions and its code until the guard has run', () => {
    for (const id of remediator) expect(full.waitsFor(id)).toContain(step('BeforeUpdate'));
  });

  test('rules take effect once their permissions have, and nothing is scheduled before', () => {
    expect([...full.waitsFor(step('Rules'))]).toEqual(expect.arrayContaining(remediator));
    for (const { id } of full.all('AWS::Scheduler::Schedule')) expect(full.waitsFor(id)).toContain(step('Rules'));
  });

  test('nothing of Lagwarden is deleted before the guard has run', () => {
    const own = Object.values(full.resources).filter(
      ({ id, file }) => id.startsWith('Lag') && !file.includes('nested'),
    );
    const outlasting = full.waitsFor(step('BeforeDelete'));
    expect(own.map(({ id }) => id).filter((id) => !outlasting.has(id))).toEqual([step('BeforeDelete')]);
  });
});

describe('the dashboard', () => {
  const widgets = (stack: Synthesis) =>
    JSON.parse(stack.one('AWS::CloudWatch::Dashboard').Properties.DashboardBody).widgets;
  const titled = (stack: Synthesis, title: string) =>
    widgets(stack).find(({ properties }) => properties.title === title)?.properties;

  test('shows every alarm that exists, but the test one', () => {
    const shown = ['Rules', 'Lagwarden itself'].flatMap((title) => titled(plain, title).alarms);
    const names = plain.all('AWS::CloudWatch::Alarm').map(({ Properties }) => Properties.AlarmName);
    expect([...shown.map((arn) => arn.split(':alarm:')[1]), 'shop/doctor'].sort()).toEqual(names.sort());
  });

  test('draws lag, time lag and growth against their thresholds', () => {
    const drawn = ['Lag', 'Time lag', 'Growth'].map((title) => titled(full, `${title}: main/billing`));
    expect(
      drawn.map(({ metrics, annotations }) => [...metrics[0].slice(0, 6), annotations.horizontal[0].value]),
    ).toEqual([
      ['Shop/Kafka', 'Lag', 'Cluster', 'main', 'Group', 'billing', 100_000],
      ['Shop/Kafka', 'TimeLag', 'Cluster', 'main', 'Group', 'billing', 180],
      ['Shop/Kafka', 'LagGrowth', 'Cluster', 'main', 'Group', 'billing', 500],
    ]);
  });

  test("has the list of groups, the actions and the sampler's health", () => {
    expect(titled(plain, 'Groups, worst first').endpoint).toBe(
      `<${plain.one('AWS::Lambda::Function', 'Widget').id}.Arn>`,
    );
    const titles = ['Actions taken', 'Held at zero', 'Samples', 'Time to sample', 'Unreadable'];
    expect(titles.map((title) => titled(plain, title).metrics[0][1])).toEqual([
      'Actions',
      'HoldAge',
      'Heartbeat',
      'SampleDuration',
      'Unreadable',
    ]);
  });

  test('with many rules, shows the worst ten and says which alarms it leaves out', () => {
    const many = synthesize(Array.from({ length: 60 }, (_, index) => ({ match: `group-${index}` })));
    expect(titled(many, 'Rules: the first 100 of 120 alarms').alarms).toHaveLength(100);
    expect(titled(many, 'Lag: the worst ten').metrics[0][0].expression).toMatch(/^SELECT MAX\("Lag"\) .* LIMIT 10$/);
    expect(titled(plain, 'Lag: the worst ten')).toBeUndefined();
  });
});
