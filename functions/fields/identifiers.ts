// The names of things outside Lagwarden, each checked as far as its owner's documentation allows.

import { parseBroker } from './brokers';
import { show } from './problems';
import { ParseError } from './quantities';
import { type Field, keyed, listOf, oneOrList, scalar } from './readers';

/** Every glob is tried on every group in every round. */
const MAX_GLOB = 255;

function text(fix: string, read: (typed: string) => string): Field<string> {
  return scalar(fix, { type: ['string', 'number'] }, read);
}

function shaped(shape: RegExp, what: string, example: string): Field<string> {
  return text(`Write ${what}, such as ${example}.`, (typed) => {
    if (!shape.test(typed.trim())) throw new ParseError('does not have the right form');
    return typed.trim();
  });
}

function exact(typed: string): string {
  if (/[*?]/.test(typed)) throw new ParseError('is a pattern');
  return typed;
}

function readGroup(typed: string): string {
  if (typed.trim() === '') throw new ParseError('is blank');
  if (typed !== typed.trim()) throw new ParseError('begins or ends with a space (if the id does, put ? for it)');
  if (/^[“”„‘’«].*[“”‘’»]$/.test(typed))
    throw new ParseError('is in typographic quotes, where YAML needs straight ones');
  if (/[*?]/.test(typed) && typed.length > MAX_GLOB) throw new ParseError(`is a glob of over ${MAX_GLOB} characters`);
  // The protocol gives a string's length in 16 bits.
  if (Buffer.byteLength(typed) > 32_767) throw new ParseError('is longer than Kafka allows');
  return typed;
}

export const anyText = scalar('Write some text.', { type: ['string', 'number', 'boolean'] }, String);
/** SSM takes no empty value. */
export const parameterValue = scalar(
  'Write the value that your consumers look for.',
  { type: ['string', 'number', 'boolean'] },
  (typed) => {
    if (typed === '') throw new ParseError('is empty');
    return String(typed);
  },
);
export const url = shaped(/^https?:\/\/[^\s/]\S{0,1000}$/i, 'a URL', 'https://example.com/path');
export const emails = listOf(
  shaped(/^[^\s@<>]+@[^\s@<>]+$/, 'an email address', 'oncall@example.com'),
  'List email addresses.',
);

/** Short enough to go into the names of functions and schedules, which hold 64 characters. */
export const deploymentName = shaped(
  /^[A-Za-z][A-Za-z\d-]{0,39}$/,
  'a letter, then up to 39 letters, digits and hyphens',
  'lagwarden-prod',
);
export const clusterName = text('Write a name from clusters.', (typed) => typed.trim());
export const channelNames = listOf(text('Write a name from channels.', String), 'List at least one channel.', 1);

const BROKERS_FIX = 'Write each broker as host:port, in a list or with commas between.';
export const brokers = listOf(text(BROKERS_FIX, parseBroker), BROKERS_FIX, 1);
const MATCH_FIX = 'Write a group id, or a glob in quotes such as "billing-*".';
export const match = oneOrList(text(MATCH_FIX, readGroup), MATCH_FIX, 1);
const INCLUDE_FIX = 'Write a path or a glob, such as teams/*.yaml.';
export const includes = oneOrList(shaped(/^[^\0\n]{1,1000}$/, 'a path or a glob', 'teams/*.yaml'), INCLUDE_FIX);
export const groupId = text('Write one group id.', (typed) => exact(readGroup(typed)));

const topic = text('Write the exact name of each topic.', (typed) => {
  if (!/^[\w.-]{1,249}$/.test(exact(typed))) throw new ParseError('Kafka does not allow as the name of a topic');
  return typed;
});

export function topics(atLeast: number): Field<string[]> {
  return listOf(topic, 'List the topics by their exact names, as in [clicks].', atLeast);
}

const DEAD_LETTER_FIX = 'Give each topic its dead-letter topic, by exact names, as in { orders: orders.dlq }.';

/** A copy that lands on a topic of the same list would be read, and moved, again. */
export const deadLetterTopics = keyed(topic, topic, DEAD_LETTER_FIX).superRefine((topics, context) => {
  for (const [name, into] of Object.entries(topics).filter(([, each]) => Object.hasOwn(topics, each))) {
    const message = `is ${show(into)}, which the group reads. Name a topic of its own, such as ${name}.dlq.`;
    context.addIssue({ code: 'custom', input: into, path: [name], message });
  }
});

export const ecsName = text('Write its name, such as billing.', (typed) => {
  if (typed.startsWith('arn:')) throw new ParseError('is an ARN');
  return exact(typed.trim());
});
export const kubernetesCluster = text('Write a name from kubernetes.', (typed) => typed.trim());
export const eksName = shaped(/^[A-Za-z\d][\w-]{0,99}$/, "an EKS cluster's name, and not its ARN", 'prod-cluster');
export const kubernetesNamespace = shaped(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, 'a namespace, in lower case', 'shop');
export const kubernetesName = shaped(/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/, 'its name alone, in lower case', 'billing');
export const apiServer = text('Write an https URL, such as https://k8s.example.com:6443.', (typed) => {
  if (!/^https:\/\/[^\s/@?#]+[^\s@?#]*$/i.test(typed.trim()) || !URL.canParse(typed))
    throw new ParseError('does not have the right form');
  return typed.trim().replace(/\/+$/, '');
});
export const certificateAuthority = text('Write the certificate-authority-data of a kubeconfig.', (typed) => {
  const pem = typed.includes('-----') ? typed : Buffer.from(typed, 'base64').toString();
  if (!pem.includes('-----BEGIN CERTIFICATE-----')) throw new ParseError('is not a certificate');
  return Buffer.from(pem).toString('base64');
});
export const namespace = shaped(
  /^(?!AWS\/)[\w./#-][\w./#: -]{0,254}$/,
  'a CloudWatch namespace outside AWS/',
  'Lagwarden',
);
export const secret = shaped(/^[\w/+=.@:-]{1,2048}$/, "a Secrets Manager secret's name or ARN", 'kafka/lagwarden');
export const parameter = shaped(/^(\/[\w.-]+)+$|^[\w.-]+$/, "an SSM parameter's name", '/billing/profile');
export const uuid = shaped(/^[\w-]{1,64}$/, "the mapping's UUID", '14e0db71-5d35-4eb5-b481-8945cf9d10c2');
export const clusterArn = shaped(
  /^arn:[\w-]+:kafka:[^\s*]+$/,
  "the MSK cluster's ARN",
  'arn:aws:kafka:REGION:ACCOUNT:cluster/NAME/UUID',
);
export const topicArn = shaped(
  /^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+$/,
  "a standard SNS topic's ARN",
  'arn:aws:sns:REGION:ACCOUNT:NAME',
);
export const functionArn = shaped(
  /^arn:[\w-]+:lambda:[\w-]+:\d{12}:function:[\w.-]+(:[\w$-]+)?$/,
  "a Lambda function's ARN",
  'arn:aws:lambda:REGION:ACCOUNT:function:NAME',
);
export const vpc = shaped(/^vpc-\w+$/, "a VPC's id", 'vpc-0a1b2c3d');
export const subnets = listOf(
  shaped(/^subnet-\w+$/, "a subnet's id", 'subnet-0a1b2c3d'),
  'List at least one subnet.',
  1,
);
export const securityGroups = listOf(
  shaped(/^sg-\w+$/, "a security group's id", 'sg-0a1b2c3d'),
  'List security groups.',
);
