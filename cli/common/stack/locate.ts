// Finds a deployment through the output that the construct adds to its stack.

import {
  CloudFormationClient,
  DescribeStacksCommand,
  paginateDescribeStacks,
  type Stack,
} from '@aws-sdk/client-cloudformation';
import { awsClient, type ClientOptions } from '../../../functions/aws/client';
import { alternatives, show } from '../../../functions/fields/problems';
import { LOCATOR_DESCRIPTION, type Locator } from '../../../functions/model/deployment';
import { UsageError } from '../terminal/errors';

/** `name` is a deployment's or a stack's: in someone's own CDK app the two differ, and one stack may hold several. */
export async function locate(name: string | undefined, aws: ClientOptions): Promise<Locator> {
  const client = awsClient(CloudFormationClient, aws);
  const region = await requireSettings(client);
  const inStack = name === undefined ? [] : await locatorsInStack(client, name);
  const candidates = inStack.length > 0 ? inStack : await allLocators(client);
  const named = candidates.find((locator) => locator.name === name);
  if (named) return named;

  const [first, ...others] = candidates;
  if (!first) {
    throw new UsageError(`No Lagwarden is deployed in ${region}. Check --region and --profile, or run: npx cdk deploy`);
  }
  const fix = `Write --stack ${alternatives(candidates.map((locator) => locator.name))}.`;
  if (name !== undefined && inStack.length === 0)
    throw new UsageError(`No Lagwarden in ${region} is named ${show(name)}. ${fix}`);
  if (others.length > 0) throw new UsageError(`Several Lagwardens are deployed in ${region}. ${fix}`);
  return first;
}

/** Gives the region. */
async function requireSettings({ config }: CloudFormationClient): Promise<string> {
  const region = await config.region().catch((cause: Error) => {
    throw new UsageError(`No usable AWS region (${cause.message}). Give --region, or set AWS_REGION.`, { cause });
  });
  await config.credentials().catch((cause: Error) => {
    throw new UsageError(`No usable AWS credentials (${cause.message}). Give --profile, or log in first.`, { cause });
  });
  return region;
}

async function locatorsInStack(client: CloudFormationClient, name: string): Promise<Locator[]> {
  try {
    return locatorsOf((await client.send(new DescribeStacksCommand({ StackName: name }))).Stacks);
  } catch (error) {
    // CloudFormation's word for a stack that does not exist.
    if ((error as Error).name === 'ValidationError') return [];
    throw error;
  }
}

async function allLocators(client: CloudFormationClient): Promise<Locator[]> {
  const locators: Locator[] = [];
  for await (const page of paginateDescribeStacks({ client }, {})) locators.push(...locatorsOf(page.Stacks));
  return locators;
}

function locatorsOf(stacks: readonly Stack[] = []): Locator[] {
  return stacks
    .flatMap((stack) => stack.Outputs ?? [])
    .flatMap(({ Description, OutputValue }) =>
      Description === LOCATOR_DESCRIPTION && OutputValue ? [JSON.parse(OutputValue)] : [],
    );
}
