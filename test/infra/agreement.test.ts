// `check` and synth draw each limit in the same place.

import { parseConfig } from '../../functions/config/parse';
import { checkDeployable } from '../../infra/blueprint/blueprint';
import { alarmStackOf, resourceCount } from '../../infra/blueprint/stacks';
import { CLUSTER_ARN, clusters, fromFile } from './synthesis';

jest.setTimeout(120_000);

const some = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));
const check = (input: object) => checkDeployable(parseConfig(input));

/** The largest count that `check` takes. */
function most(make: (count: number) => object, high: number): number {
  let low = 1;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    try {
      check(make(middle));
      low = middle;
    } catch {
      high = middle;
    }
  }
  return low;
}

test("on the policies of the remediator's role", () => {
  const make = (count: number) => ({
    clusters: { main: { ...clusters.main, auth: { iam: { clusterArn: CLUSTER_ARN } } } },
    channels: Object.fromEntries(some(20, (index) => [`team-${index}`, {}])),
    groups: some(count, (index) => ({
      match: `group-${index}`,
      mode: 'auto',
      target: { ecs: { cluster: 'apps', service: `service-${index}` } },
      actions: { skip: { dropTolerant: some(4, (topic) => `topic-${index}-${topic}`), whenOlderThan: '15m' } },
    })),
  });
  const count = most(make, 200);
  expect(fromFile(make(count)).all('AWS::IAM::ManagedPolicy')).toHaveLength(10);
  for (const tool of [check, fromFile]) expect(() => tool(make(count + 1))).toThrow('11 managed policies');
});

test("on a stack's resources", () => {
  const make = (count: number) => ({
    clusters: { main: { ...clusters.main, shards: 3 }, other: clusters.main },
    channels: { default: {}, own: { topicArn: 'arn:aws:sns:eu-west-1:111122223333:own' } },
    watchdog: { emails: some(count, (index) => `person-${index}@example.com`) },
    vpc: { id: 'vpc-1', subnets: 'subnet-1' },
    groups: some(3, (index) => ({ match: `group-${index}`, cluster: 'main' })),
  });
  const count = most(make, 500);
  expect(Object.keys(fromFile(make(count)).templates['Shop.template.json'].Resources)).toHaveLength(500);
  expect(() => check(make(count + 1))).toThrow('needs 501 resources in one stack, and CloudFormation allows 500');
  expect(() => fromFile(make(count + 1))).toThrow('501 is greater than allowed maximum of 500');
});

test("on a stack's resources, when the topics are the user's and the permissions fill several policies", () => {
  const topic = (name: string) => ({ topicArn: `arn:aws:sns:eu-west-1:111122223333:${name}` });
  const channels = Object.fromEntries(some(30, (index) => [`team-${index}`, topic(`team-${index}`)]));
  const input = { clusters, channels, watchdog: topic('watchdog'), groups: [{ match: '*' }] };
  const synthesis = fromFile(input);
  const managed = synthesis.all('AWS::IAM::ManagedPolicy').length;
  expect(managed).toBeGreaterThan(0);
  expect(Object.keys(synthesis.templates['Shop.template.json'].Resources)).toHaveLength(
    resourceCount(parseConfig(input), managed),
  );
});

test("on a nested stack's alarms", () => {
  const all = parseConfig({ clusters, groups: some(3000, (index) => ({ match: `group-${index}` })) }).groups;
  const groups = all.filter((rule) => alarmStackOf(rule) === 'Part0').map(({ match }) => ({ match }));
  check({ clusters, groups: groups.slice(0, 250) });
  expect(() => check({ clusters, groups: groups.slice(0, 251) })).toThrow('has 251 rules whose names put their alarms');
  expect(() => fromFile({ clusters, groups: groups.slice(0, 251) })).toThrow('502 is greater than allowed maximum');
});

test('on addresses that differ only in what a construct id cannot hold', () => {
  const emails = ['a/b@example.com', 'a--b@example.com'];
  const input = { clusters, groups: [{ match: '*' }], watchdog: { emails } };
  check(input);
  const endpoints = fromFile(input)
    .all('AWS::SNS::Subscription')
    .map(({ Properties }) => Properties.Endpoint);
  expect(endpoints).toEqual(expect.arrayContaining(emails));
});
