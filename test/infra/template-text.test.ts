// What a template says of the rules, and that the users' words stay words there.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the texts under test.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, CfnParameter, Duration, SecretValue, Stack } from 'aws-cdk-lib';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { parseConfig } from '../../functions/config/parse';
import { alarmName, dimensionValue, groupDimensions, ruleDimensions } from '../../functions/model/names';
import { Lagwarden, Target } from '../../infra';
import { actingRules } from '../../infra/blueprint/acting-rules';
import { blueprint } from '../../infra/blueprint/blueprint';
import { awsEnvironment } from '../harness/aws/environment';
import { PROJECT_ROOT } from '../harness/cache';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { ecsService } from './estate';
import { CLUSTER_ARN, clusters, fromFile, newStack, Synthesis } from './synthesis';

jest.setTimeout(120_000);

const msk = { main: { ...clusters.main, auth: { iam: { clusterArn: CLUSTER_ARN } } } };
const skipping = (match: string, more: object = {}) => ({
  match,
  mode: 'auto',
  target: { ecs: { cluster: 'apps', service: 'billing' } },
  actions: { skip: { dropTolerant: ['clicks'], whenOlderThan: '15m' } },
  ...more,
});
const metadataOf = (synthesis: Synthesis) => synthesis.templates['Shop.template.json'].Metadata;

describe('a name stays text', () => {
  const NUMBER_TOKEN = '-1.888154589708815e+289';
  const SYNTAX = ['{{resolve:ssm:x}}', '{{resolve:ssm:x', '${Token[TOKEN.1]}', '#{Token[TOKEN.1]}', NUMBER_TOKEN];

  test.each(SYNTAX)('with %s wherever a file may have it', (syntax) => {
    const name = `a${syntax}`;
    const workload = { function: { arn: 'arn:aws:lambda:eu-west-1:111122223333:function:k8s', workload: name } };
    const standby = { group: `standby${syntax}`, target: workload };
    const input = {
      clusters: {
        main: { ...clusters.main, auth: { iam: { clusterArn: CLUSTER_ARN + syntax } } },
        other: { ...clusters.main, auth: { plain: { secret: `kafka${NUMBER_TOKEN}` } } },
      },
      groups: [
        skipping(name, {
          cluster: 'main',
          target: { ecs: { cluster: name, service: name } },
          actions: { boost: { parameter: 'p', value: name }, catchUp: { reorderTolerant: 'views', standby } },
          runbook: `https://example.com/${name}`,
        }),
        // It draws a warning, which the CDK resolves too.
        skipping(`${name}*`, { cluster: 'main' }),
      ],
    };
    const synthesis = fromFile(input);
    const config = parseConfig(input);
    expect(synthesis.config).toEqual(config);
    const templates = JSON.stringify(synthesis.templates);
    expect(templates).not.toContain(syntax);
    expect(templates).not.toContain(NUMBER_TOKEN);

    // The sampler publishes what the alarm watches, and the remediator finds the alarm.
    const [named, pattern] = config.groups.map((rule) => synthesis.alarm(alarmName(config, rule, 'Severity')));
    const dimensions = ({ Dimensions }) => Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));
    expect(dimensions(named)).toEqual(groupDimensions('main', name));
    expect(dimensions(pattern)).toEqual(ruleDimensions(config.groups[1]));
    expect(decodeURIComponent(dimensions(named).Group)).toBe(name);
  });

  test('IAM finds no variable in it, and is left to match one character at most', () => {
    const target = { ecs: { cluster: '${aws:userid}', service: '${aws:username}' } };
    const groups = [skipping('a{{resolve:ssm:x}}', { target }), skipping('b${Token[TOKEN.1]}', { target })];
    const synthesis = fromFile({ clusters: msk, groups });
    const ends = (action: string) => synthesis.allowed('Remediator', action).map((arn) => arn.split('/').at(-1));
    expect(ends('kafka-cluster:AlterGroup')).toEqual(['a{?resolve:ssm:x}}', 'b${$}{Token[TOKEN.1]}']);
    expect(synthesis.allowed('Remediator', 'ecs:UpdateService')).toEqual([
      'arn:aws:ecs:eu-west-1:111122223333:service/${$}{aws:userid}/${$}{aws:username}',
    ]);
  });

  test('names that only look like that keep their alarms, and no Fn::Sub holds one', () => {
    const names = ['${AWS::Region}', '{{name}}', '${Token[a b]}', '{resolve:x}', 'a-1.5e+289'];
    const synthesis = fromFile({ clusters: msk, groups: names.map((name) => skipping(name)) });
    for (const name of names) expect(synthesis.alarm(`lagwarden/main/${name}/Severity`).Dimensions[1].Value).toBe(name);
    const substituted = JSON.stringify(synthesis.templates).match(/"Fn::Sub":.{4}/g);
    expect(new Set(substituted)).toEqual(new Set(['"Fn::Sub":"cdk']));
  });

  test("the table's keys are spelled as before", () => {
    for (const syntax of SYNTAX) expect(dimensionValue(syntax)).toBe(syntax);
  });

  test.each(SYNTAX)('an email address with %s, which cannot be escaped, is refused by check and by synth', (syntax) => {
    const input = { clusters, groups: [{ match: '*' }], watchdog: { emails: `a${syntax}@example.com` } };
    const refusal = /watchdog\.emails has .* would replace with something else/;
    expect(() => blueprint(parseConfig(input))).toThrow(refusal);
    expect(() => fromFile(input)).toThrow(refusal);
  });
});

describe('what a rule may do', () => {
  test('is written out for each rule that acts, and for no other', () => {
    const standby = { group: 'standby', target: { eventSourceMapping: { uuid: 'u-1' } } };
    const actions = { scale: { maxTasks: 8 }, catchUp: { reorderTolerant: ['views'], standby } };
    const metadata = metadataOf(
      fromFile({
        clusters,
        groups: [
          skipping('billing', { actions, mode: 'manual', offsetReset: 'earliest', playbook: { slowed: [] } }),
          skipping('team-a', { mode: 'observe' }),
          skipping('team-*'),
        ],
      }),
    );
    expect(Object.keys(metadata)).toEqual(
      ['cluster main', 'rule main/billing', 'rule main/team-*'].map((each) => `Lagwarden lagwarden ${each}`),
    );
    const [cluster, billing, teams] = Object.values<string>(metadata);
    expect(cluster).toBe('maxConcurrentActions: 3');
    expect(billing).toMatch(/^mode: manual; target: ecs \{cluster: apps, service: billing, autoScaling: false/);
    expect(billing.split('; ')).toEqual(
      expect.arrayContaining([
        'offsetReset: earliest',
        'catchUp: {reorderTolerant: [views], standby: {group: standby, target: eventSourceMapping {uuid: u-1}, tasks: 1}, cooldown: 1h, perDay: 2}',
        'scale: {maxTasks: 8, drainWithin: 10m, cooldown: 5m, perDay: 12}',
        'playbook: {slowed: []}',
      ]),
    );
    expect(teams).toContain('skip: {dropTolerant: [clicks], whenOlderThan: 15m, keep: 0s, cooldown: 10m, perDay: 4}');
    expect(teams).toMatch(/; except: \[team-a\]$/);
  });

  test('names where a value comes from that only the deploy knows, and never its stand-in', () => {
    const stack = newStack();
    const other = new Stack(stack.node.root as App, 'Other');
    const number = new CfnParameter(stack, 'Most', { type: 'Number' }).valueAsNumber;
    const parameter = new StringParameter(other, 'Profile', { stringValue: 'usual' });
    new Lagwarden(stack, 'Lag', { name: 'shop', clusters }).addGroup({
      match: 'billing',
      mode: 'auto',
      target: Target.ecsService(ecsService(stack, new CfnParameter(stack, 'Name').valueAsString)),
      actions: {
        scale: { maxTasks: number },
        boost: { parameter, value: SecretValue.secretsManager('s').unsafeUnwrap() },
        skip: {
          dropTolerant: ['clicks', new CfnParameter(stack, 'Topic').valueAsString],
          whenOlderThan: Duration.minutes(number),
        },
      },
    });
    const text = metadataOf(new Synthesis(stack))['Lagwarden shop rule main/billing'];
    expect(text).toMatch(/service: <\{Ref:Name\}>.*\[clicks, <\{Ref:Topic\}>\], whenOlderThan: <.*Ref:Most.*>, keep/);
    expect(text).toMatch(/maxTasks: <\{Ref:Most\}>.*parameter: <\{Fn::ImportValue:Other:/);
    expect(text).not.toMatch(/deferred-|\{\{resolve:/);
  });

  test('fits the template however much there is, and a change past the cut still shows', () => {
    const lines = (last: string) => {
      const dropTolerant = [...Array.from({ length: 40 }, (_, index) => `topic-of-some-length-${index}`), last];
      const actions = { skip: { dropTolerant, whenOlderThan: '15m' } };
      const input = {
        clusters,
        groups: Array.from({ length: 1200 }, (_, index) => skipping(`g${index}`, { actions })),
      };
      return Object.fromEntries(actingRules(parseConfig(input), input, String));
    };
    const [before, after] = [lines('a'), lines('b')];
    expect(JSON.stringify({ Metadata: before }, undefined, 1).length).toBeLessThanOrEqual(400_000);
    const key = 'Lagwarden lagwarden rule main/g7';
    expect(before[key]).toMatch(/^mode: auto; target: .*topic-of-some-length-0.*cut short/);
    expect(after[key]).not.toBe(before[key]);
  });

  test('is shown by the real cdk diff', async () => {
    const deployed = join(scratchFolder('diff'), 'deployed.json');
    const before = fromFile({ clusters, groups: [skipping('billing', { mode: 'manual' }), skipping('search')] });
    writeFileSync(deployed, readFileSync(join(before.folder, 'Shop.template.json')));
    const actions = { skip: { dropTolerant: ['clicks', 'payments'], whenOlderThan: '15m' } };
    const after = fromFile({ clusters, groups: [skipping('billing', { actions }), skipping('search')] });
    const cdk = join(PROJECT_ROOT, 'node_modules', 'aws-cdk', 'bin', 'cdk');
    const args = [cdk, 'diff', '--no-notices', '--no-color', '--app', after.folder, '--template', deployed];
    const { stdout, stderr } = await run(process.execPath, args, { cwd: after.folder, env: awsEnvironment() });
    expect(stdout + stderr).toMatch(/main\/billing.*mode: manual.*\[clicks\].* to .*mode: auto.*\[clicks, payments\]/);
    expect(stdout + stderr).not.toContain('main/search');
  });
});
