// Least privilege, checked both ways, on the calls that the gateway has recorded.

import { runSimulation } from '@cloud-copilot/iam-simulate';
import type { Call, Input } from './call';
import { ACCOUNT, REGION } from './environment';
import { type IamRequest, iamRequests } from './iam-requests';
import type { LocalAws } from './local-aws';
import type { Policies, Role, Topic } from './policies';

const CLOUDWATCH = 'cloudwatch.amazonaws.com';
const EVERY_REQUEST = { 'aws:SecureTransport': 'true', 'aws:RequestedRegion': REGION };

/** What has happened, and under which policies. */
export type Recording = Pick<LocalAws, 'calls' | 'published' | 'policies'>;

interface Question extends IamRequest {
  readonly who: string;
  readonly role?: Role;
  readonly resourcePolicy?: Input;
}

/** Throws unless IAM would have allowed every call of Lagwarden's functions, and every alarm's notification. */
export async function expectCallsAllowed(aws: Recording): Promise<void> {
  if (!aws.calls.some(({ caller = '' }) => aws.policies.some(({ roles }) => roles.has(caller)))) {
    throw new Error('No function has made a call, so there is nothing to check.');
  }
  const denied = await deniedCalls(aws);
  if (denied.length > 0) throw new Error(['The deployed policies do not allow:', ...denied].join('\n  '));
}

/** Each as `who: action on resource`. */
export async function deniedCalls({ calls, published, policies }: Recording): Promise<string[]> {
  const notifications = published.filter(({ publisher }) => publisher === 'cloudwatch');
  const events = [
    ...calls.map((call) => inForce(policies, call.time).map((each) => questionsOfCall(call, each))),
    ...notifications.map(({ time, topicArn, message }) =>
      inForce(policies, time).map((each) => questionsOfAlarm(JSON.parse(message).AlarmArn, topicArn, each)),
    ),
  ];
  const answers = new Map<string, boolean>();
  const denied = new Set<string>();
  for (const alternatives of events) {
    const refusals = [];
    for (const questions of alternatives.filter((each) => each.length > 0)) {
      const refused = [];
      for (const question of questions) {
        const key = JSON.stringify(question);
        if (!answers.has(key)) answers.set(key, await isAllowed(question));
        if (!answers.get(key)) refused.push(describe(question));
      }
      refusals.push(refused);
    }
    if (refusals.every((refused) => refused.length > 0)) for (const line of refusals.flat()) denied.add(line);
  }
  return [...denied];
}

/**
 * The other way: the permissions to change something that a function's latest policy grants and no call has needed, each as
 * `action on resource`. Logs are left out, since Lambda writes those for the function.
 */
export async function unusedWrites({ calls, policies }: Recording, functionName: string): Promise<string[]> {
  const latest = policies.at(-1);
  const role = latest?.roles.get(functionName);
  if (!latest || !role) throw new Error(`No function named ${functionName} has been deployed.`);
  const asked = calls.filter(({ caller }) => caller === functionName).flatMap((call) => questionsOfCall(call, latest));
  const questions = [...new Map(asked.map((question) => [describe(question), question])).values()];

  const unused = [];
  for (const statement of role.policies.flatMap(({ policy }) => policy.Statement)) {
    const writes = [statement.Action]
      .flat()
      .filter((action) => !/^logs:|:(Get|BatchGet|Describe|List|Query)/.test(action));
    for (const Action of statement.Effect === 'Allow' ? writes : []) {
      for (const Resource of [statement.Resource].flat()) {
        const policy = { Version: '2012-10-17', Statement: [{ ...statement, Action, Resource }] };
        const alone = { arn: role.arn, policies: [{ name: 'one grant', policy }] };
        const candidates = questions.filter(({ action }) => action.startsWith(Action.replace(/\*.*/, '')));
        const answers = await Promise.all(candidates.map((question) => isAllowed({ ...question, role: alone })));
        if (!answers.includes(true)) unused.push(`${Action} on ${Resource}`);
      }
    }
  }
  return unused;
}

/** During a deployment that is either the old policies or the new. */
function inForce(policies: readonly Policies[], time: number): Policies[] {
  return policies.filter(
    ({ deployed }, index) => deployed.from <= time && time <= (policies[index + 1]?.deployed.to ?? time),
  );
}

function questionsOfCall(call: Call, { roles, topics }: Policies): Question[] {
  const role = roles.get(call.caller ?? '');
  if (!role) return [];
  const who = String(call.caller);
  return iamRequests(call).flatMap((request) => {
    const topic = topics.get(request.resource);
    const own = { ...request, who, role, resourcePolicy: topic?.policy };
    return request.action === 'sns:Publish' ? [own, ...questionsOfKey(own, topic)] : [own];
  });
}

function questionsOfAlarm(alarmArn: string, topicArn: string, { topics }: Policies): Question[] {
  const topic = topics.get(topicArn);
  const context = { 'aws:SourceArn': alarmArn, 'aws:SourceAccount': ACCOUNT };
  const publish = {
    who: CLOUDWATCH,
    action: 'sns:Publish',
    resource: topicArn,
    context,
    resourcePolicy: topic?.policy,
  };
  return [publish, ...questionsOfKey(publish, topic)];
}

/** SNS uses an encrypted topic's key in the publisher's name. */
function questionsOfKey(publish: Question, topic?: Topic): Question[] {
  const key = topic?.key;
  if (!key) return [];
  const context = {
    ...publish.context,
    'kms:ViaService': `sns.${REGION}.amazonaws.com`,
    'kms:EncryptionContext:aws:sns:topicArn': publish.resource,
  };
  const actions = ['kms:GenerateDataKey', 'kms:Decrypt'];
  return actions.map((action) => ({ ...publish, action, context, resource: key.arn, resourcePolicy: key.policy }));
}

async function isAllowed(question: Question): Promise<boolean> {
  const { who, role, action, resource, context, resourcePolicy } = question;
  const outcome = await runSimulation(
    {
      request: {
        principal: role?.arn ?? who,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: { ...EVERY_REQUEST, ...context },
      },
      identityPolicies: [...(role?.policies ?? [])],
      resourcePolicy,
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (outcome.resultType === 'error') throw new Error(`${describe(question)}: ${JSON.stringify(outcome.errors)}`);
  // Asked about a pattern, the simulator says whether any part of it is allowed. AWS wants all of it.
  const whole =
    outcome.resultType === 'single' ||
    outcome.results.some(
      ({ resourcePattern, analysis }) => analysis.result === 'Allowed' && ['*', resource].includes(resourcePattern),
    );
  return whole && outcome.overallResult === 'Allowed';
}

function describe({ who, action, resource, context }: Question): string {
  const keys = context['dynamodb:LeadingKeys'];
  return `${who}: ${action} on ${resource}${keys ? ` with the keys ${keys}` : ''}`;
}
