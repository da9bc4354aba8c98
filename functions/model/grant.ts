import { escapeTemplateSyntax } from './template-syntax';

// biome-ignore lint/suspicious/noTemplateCurlyInString: IAM's escape for a $ that starts no policy variable.
const LITERAL_DOLLAR = '${$}';

/** One statement of a role's policy, with why the role needs it. */
export interface Grant {
  readonly actions: readonly string[];
  readonly resources: readonly string[];
  readonly conditions?: Readonly<Record<string, Readonly<Record<string, string | readonly string[]>>>>;
  readonly deny?: true;
  /** Follows "It may" or, for a denial, "It may not". */
  readonly reason: string;
  /** Why a wildcard stands in `resources`, if one can. */
  readonly wildcard?: string;
}

export interface Region {
  readonly partition: string;
  readonly region: string;
  readonly account: string;
}

/** Where the stack is, and what else only CloudFormation knows. */
export interface Places extends Region {
  readonly inVpc: boolean;
  readonly stackArn: string;
  readonly tableArn: string;
  readonly keyArn: string;
  /** Of a topic that the stack creates, by its id in the blueprint. */
  topicArn(id: string): string;
}

export function arn({ partition, region, account }: Region, service: string, resource: string): string {
  return `arn:${partition}:${service}:${region}:${account}:${resource}`;
}

/**
 * A name from the configuration, as a policy must spell it. IAM has no escape for a brace, so where the CDK or
 * CloudFormation would act on one, `?` matches that one character.
 */
export function policyName(name: string): string {
  return escapeTemplateSyntax(
    name.replace(/\$(?=\{)/g, () => LITERAL_DOLLAR),
    () => '?',
  );
}

/** Joins the grants that differ only in their resources, in an order that does not depend on the rules' order. */
export function merged(grants: readonly Grant[]): Grant[] {
  const joined = new Map<string, { grant: Grant; resources: Set<string> }>();
  for (const grant of grants.filter(({ resources }) => resources.length > 0)) {
    const key = JSON.stringify([grant.actions, grant.conditions, grant.deny, grant.reason]);
    const entry = joined.get(key) ?? { grant, resources: new Set() };
    for (const resource of grant.resources) entry.resources.add(resource);
    joined.set(key, entry);
  }
  return [...joined.keys()]
    .sort()
    .flatMap((key) => joined.get(key) ?? [])
    .map(({ grant, resources }) => ({ ...grant, resources: [...resources].sort() }));
}
