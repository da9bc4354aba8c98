import { Stack, Validations } from 'aws-cdk-lib';
import { Effect, type IRole, ManagedPolicy, Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { Grant } from '../../functions/model/grant';
import { deployedLength, packPolicies } from '../blueprint/packing';

/** The policies are the role's children, so whatever depends on the role waits for them. */
export function attachGrants(
  role: IRole,
  name: string,
  grants: readonly Grant[],
  reveal: (text: string) => string,
): Construct[] {
  const stack = Stack.of(role);
  return packPolicies(name, grants, (text) => deployedLength(text, stack)).map((packed, index) => {
    const revealed: Grant[] = JSON.parse(JSON.stringify(packed), (_, item) =>
      typeof item === 'string' ? reveal(item) : item,
    );
    const props = { roles: [role], statements: revealed.map(statementOf) };
    const policy = index === 0 ? new Policy(role, 'Grants', props) : new ManagedPolicy(role, `Grants${index}`, props);
    acknowledgeWildcards(policy, packed);
    return policy;
  });
}

function statementOf({ deny, actions, resources, conditions }: Grant): PolicyStatement {
  const effect = deny ? Effect.DENY : Effect.ALLOW;
  return new PolicyStatement({ effect, actions: [...actions], resources: [...resources], conditions });
}

/** For apps that run cdk-nag. Its ids for single findings spell out references that are not settled until synth ends. */
function acknowledgeWildcards(policy: Construct, grants: readonly Grant[]): void {
  const reasons = grants
    .filter(({ wildcard, resources }) => wildcard && resources.some((resource) => resource.includes('*')))
    .map(({ actions, wildcard }) => `${actions.join(', ')}: ${wildcard}`);
  if (reasons.length === 0) return;
  Validations.of(policy).acknowledge({ id: 'AwsSolutions-IAM5', reason: [...new Set(reasons)].join(' ') });
}
