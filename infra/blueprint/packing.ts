// Fits a role's grants into the policies that IAM allows it.

import { ConfigError } from '../../functions/fields/problems';
import type { Grant, Region } from '../../functions/model/grant';

/** A role's inline policies share 10,240 characters. Some are left for statements that users add. */
const INLINE_CHARACTERS = 10_240 - 1_000;
const MANAGED_CHARACTERS = 6_144;
/** The default quota. */
const MANAGED_POLICIES = 10;
const EMPTY_POLICY = JSON.stringify({ Version: '2012-10-17', Statement: [] }).length;

/** What a token is taken to become. Any other is one of the stack's own ARNs. */
const DEPLOYED_LENGTHS = { partition: 3, region: 14, account: 12, other: 200 };
const TOKEN = /\$\{Token\[.*?\]\}/g;

/** How long a text will be once CloudFormation has filled in its tokens. */
export function deployedLength(text: string, place: Region): number {
  let length = text.length;
  for (const [token] of text.matchAll(TOKEN)) {
    const part = (['partition', 'region', 'account'] as const).find((each) => place[each] === token);
    length += DEPLOYED_LENGTHS[part ?? 'other'] - token.length;
  }
  return length;
}

export function statementOf({ deny, actions, resources, conditions }: Grant): object {
  return { Effect: deny ? 'Deny' : 'Allow', Action: actions, Resource: resources, Condition: conditions };
}

/** The first policy is inline and the others are managed. `length` says how long a text will be once deployed. */
export function packPolicies(
  role: string,
  grants: readonly Grant[],
  length = (text: string): number => text.length,
): Grant[][] {
  let policy: Grant[] = [];
  const policies = [policy];
  let room = INLINE_CHARACTERS - EMPTY_POLICY;
  // The grants that grow with the rules go last, so that the permissions to run at all never move between policies.
  for (const grant of grants.toSorted((a, b) => Number(a.resources.length > 3) - Number(b.resources.length > 3))) {
    const frame = length(JSON.stringify(statementOf({ ...grant, resources: [] }))) + 1;
    let resources: string[] | undefined;
    for (const resource of grant.resources) {
      const needed = length(JSON.stringify(resource)) + 1;
      if (needed + (resources ? 0 : frame) > room) {
        [policy, resources, room] = [[], undefined, MANAGED_CHARACTERS - EMPTY_POLICY];
        policies.push(policy);
      }
      if (!resources) {
        resources = [];
        policy.push({ ...grant, resources });
        room -= frame;
      }
      resources.push(resource);
      room -= needed;
      if (room < 0) refuse(`names ${resource.slice(0, 120)}..., which is too long for an IAM policy. Use a glob.`);
    }
  }
  if (policies.length > 1 + MANAGED_POLICIES) {
    const count = grants.reduce((sum, grant) => sum + grant.resources.length, 0);
    refuse(
      `needs permissions on ${count} resources, which take ${policies.length - 1} managed policies on the ${role}'s role, ` +
        `and IAM allows ${MANAGED_POLICIES}. Move some of the rules that act to a second Lagwarden, with another name.`,
    );
  }
  return policies;
}

function refuse(message: string): never {
  throw new ConfigError([{ path: ['groups'], message }]);
}
