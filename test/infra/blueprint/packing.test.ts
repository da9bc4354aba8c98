import fc from 'fast-check';
import { parseConfig } from '../../../functions/config/parse';
import type { Grant } from '../../../functions/model/grant';
import { blueprint } from '../../../infra/blueprint/blueprint';
import { packPolicies } from '../../../infra/blueprint/packing';

const grant = fc.record({
  actions: fc.constantFrom(['ecs:UpdateService'], ['ssm:GetParameter', 'ssm:PutParameter']),
  resources: fc.array(
    fc.integer({ min: 1, max: 250 }).map((length) => 'r'.repeat(length)),
    { minLength: 1, maxLength: 50, size: 'max' },
  ),
  conditions: fc.constantFrom(undefined, { StringEquals: { key: 'value' } }),
  reason: fc.constant('test'),
});

function document(grants: readonly Grant[]): string {
  const Statement = grants.map(({ actions: Action, resources: Resource, conditions: Condition }) => ({
    Effect: 'Allow',
    Action,
    Resource,
    Condition,
  }));
  return JSON.stringify({ Version: '2012-10-17', Statement });
}

function rights(grants: readonly Grant[]): string[] {
  return grants.flatMap(({ resources, ...rest }) => resources.map((each) => JSON.stringify([rest, each]))).sort();
}

test("packing keeps every right, adds none, and stays within IAM's sizes", () => {
  const property = fc.property(fc.array(grant, { minLength: 1, maxLength: 7, size: 'max' }), (grants) => {
    const [inline, ...managed] = packPolicies('remediator', grants);
    expect(rights([...inline, ...managed.flat()])).toEqual(rights(grants));
    expect(document(inline).length).toBeLessThanOrEqual(10_240);
    for (const policy of managed) expect(document(policy).length).toBeLessThanOrEqual(6_144);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});

const clusters = { main: { bootstrap: 'b:9092' } };

test('past what a role can hold, the count and the fix are given', () => {
  const groups = Array.from({ length: 900 }, (_, index) => ({
    match: `group-${index}`,
    mode: 'auto',
    target: { ecs: { cluster: 'production', service: `consumer-of-fulfilment-events-${index}` } },
    actions: { restart: {} },
  }));
  expect(() => blueprint(parseConfig({ clusters, groups }))).toThrow(
    /^groups needs permissions on 9\d\d resources, which take 1\d managed policies .* IAM allows 10\. Move some/,
  );
});

test('past what CloudFormation can deploy, likewise', () => {
  const groups = Array.from({ length: 1201 }, (_, index) => ({ match: `group-${index}` }));
  expect(() => blueprint(parseConfig({ clusters, groups }))).toThrow(/^groups has 1201 rules, .* of 1200\. Cover/);
  expect(blueprint(parseConfig({ clusters, groups: groups.slice(1) })).alarms.length).toBeGreaterThan(2400);
});

test('a resource that fits no policy is named', () => {
  const huge = { actions: ['kafka-cluster:AlterGroup'], resources: [`group/${'g'.repeat(20_000)}`], reason: 'test' };
  expect(() => packPolicies('remediator', [huge])).toThrow(/names group\/ggg.*too long for an IAM policy/);
});
