// A first configuration for a cluster, with comments that lead to the next step.

import { existsSync } from 'node:fs';
import { ruleSettings } from '../../../functions/config/schema';
import type { Connection } from '../../../functions/kafka/connection';
import type { Group, Snapshot } from '../../../functions/model/snapshot';
import { plural } from '../../../functions/wording/figures';
import { listed } from '../../../functions/wording/lists';
import { printable } from '../../../functions/wording/quoting';

/** Where a clone of the project has it. */
const SCHEMA = 'dist/lagwarden.schema.json';

/** A named group costs four metrics and two alarms, so a large estate starts with most of it under the pattern. */
const MAX_NAMED = 20;

/** Partitions do not cap a share group, so the suggested `maxTasks` is this many times its size. */
const SHARE_GROUP_ROOM = 4;

/** Groups that tools make up for one run. */
const THROWAWAY = /^((console|perf)-(share-)?consumer|anonymous\.|spark-kafka-source|_confluent)/;

/** What `match` would take for a glob, or refuse. */
const UNNAMEABLE = /[*?\uFFFD]|^[\s“”„‘’«]|\s$|^$/;

interface Candidate {
  readonly id: string;
  readonly members: number;
  readonly topics: readonly string[];
  /** Of its widest topic: no more members than that can be given one of them, except in a share group. */
  readonly partitions: number;
  readonly share: boolean;
}

export interface Starter {
  readonly text: string;
  /** The groups that got a rule of their own. */
  readonly named: readonly string[];
}

export function starterConfig(connection: Connection, snapshot: Snapshot): Starter {
  const named = [...snapshot.groups]
    .filter(
      ([id, { lagUnsupported, error }]) => !error && !lagUnsupported && !THROWAWAY.test(id) && !UNNAMEABLE.test(id),
    )
    .map(([id, group]) => candidate(id, group, snapshot))
    .filter(({ members, topics }) => members > 0 && topics.length > 0)
    .sort((a, b) => b.members - a.members || b.partitions - a.partitions || (a.id < b.id ? -1 : 1))
    .slice(0, MAX_NAMED);
  const lines = [
    `# yaml-language-server: $schema=${existsSync(SCHEMA) ? SCHEMA : `node_modules/lagwarden/${SCHEMA}`}`,
    '#',
    '# Every rule starts in observe mode: Lagwarden pages and says what it would do, and may change nothing.',
    '# After each edit, `lagwarden check` shows what will be created and what it costs.',
    '',
    'clusters:',
    `  ${quoted(connection.name)}:`,
    `    bootstrap: [${connection.bootstrap.map(quoted).join(', ')}]`,
    ...security(connection).map((line) => `    ${line}`),
    '',
    '# Brokers on a private network need the functions to run there too.',
    '# vpc: { id: vpc-0a1b2c3d, subnets: [subnet-0a1b2c3d, subnet-4e5f6a7b] }',
    '',
    'channels:',
    '  default:',
    '    emails: [] # Who is paged. Each address must confirm its subscription.',
    '',
    '# The first rule that matches a group wins.',
    'groups:',
    ...named.flatMap((group, index) => [...rule(group, index === 0), '']),
    '  # Every other group, under one pair of alarms.',
    '  - match: "*"',
    `    expectedGroups: ${snapshot.groups.size - named.length} # As found now. Only the cost in \`lagwarden check\` goes by it.`,
    '    mode: observe',
    '    wake: when-needed',
  ];
  return { text: `${lines.join('\n')}\n`, named: named.map(({ id }) => id) };
}

function candidate(id: string, { type, members, committed }: Group, snapshot: Snapshot): Candidate {
  const assigned = members.flatMap((member) => [...member.assigned.keys()]);
  const topics = [...new Set(assigned.length > 0 ? assigned : committed.keys())].sort();
  const partitions = topics.reduce(
    (most, topic) => Math.max(most, snapshot.topics.get(topic)?.partitions.length ?? 0),
    1,
  );
  return { id, members: members.length, topics, partitions, share: type === 'share' };
}

function rule({ id, members, topics, partitions, share }: Candidate, explained: boolean): string[] {
  const { growth, windowMs, maxTimeLagMs } = ruleSettings();
  const explanation = [
    `    growth: ${growth.typed} # An incident opens when lag grows by this many records in one window.`,
    `    window: ${windowMs.typed}`,
    '    # An old backlog that is not draining is an incident too, unless it is a habit of the group,',
    '    # such as a nightly import. If you write this limit, it outranks what is learned.',
    `    # maxTimeLag: ${maxTimeLagMs.typed}`,
    '    # Say what runs the consumers and what may be done. Once you agree with what',
    '    # the pages say would have been done, change the mode to manual or auto.',
  ];
  return [
    `  # ${plural(members, 'member')} reading ${printable(listed(topics))}`,
    `  - match: ${quoted(id)}`,
    '    mode: observe',
    `    wake: when-needed${explained ? ' # What an action has in hand is only a notice. Or always, or never.' : ''}`,
    ...(explained ? explanation : []),
    '    # target: { ecs: { cluster: your-cluster, service: your-service } }',
    `    # actions: { scale: { maxTasks: ${share ? SHARE_GROUP_ROOM * Math.max(members, partitions) : partitions} }, restart: {} }`,
  ];
}

/** Names the secrets that the functions will need. What this connection holds of them is never written. */
function security({ name, tls, sasl }: Connection): string[] {
  const secret = (suffix: string): string => quoted(`lagwarden/${name}/${suffix}`);
  const lines: string[] = [];
  if (tls?.ca) {
    lines.push(
      "# Put the CA's certificates, as PEM, in this Secrets Manager secret. With a public CA, write tls: true.",
    );
    lines.push(`tls: { caSecret: ${secret('ca')} }`);
  } else if (tls || sasl) lines.push(`tls: ${Boolean(tls)}`);

  const login = (kind: string, keys: string, more = ''): string[] => [
    `# Create this Secrets Manager secret, as JSON with ${keys}.`,
    `auth: { ${kind}: { secret: ${secret('login')}${more} } }`,
  ];
  const hasCertificate = Boolean(tls?.key ?? tls?.pfx);
  if (sasl && hasCertificate)
    lines.push('# The functions cannot present a client certificate together with a SASL login.');
  switch (sasl?.mechanism) {
    case undefined:
      return hasCertificate ? [...lines, ...login('mtls', 'certificate and privateKey')] : lines;
    case 'aws-msk-iam':
      return [
        ...lines,
        "# Fill in the cluster's ARN, from `aws kafka list-clusters-v2`.",
        'auth: { iam: { clusterArn: "arn:aws:kafka:..." } }',
      ];
    case 'oauthbearer': {
      const { tokenEndpoint, scope, extensions } = sasl;
      const given = Object.entries({ tokenEndpoint, scope, extensions }).filter(([, value]) => value);
      const more = given.map(([key, value]) => `, ${key}: ${printable(JSON.stringify(value))}`).join('');
      return [...lines, ...login('oauth', 'clientId and clientSecret', more)];
    }
    case 'plain':
      return [...lines, ...login('plain', 'username and password')];
    default:
      return [
        ...lines,
        ...login('scram', 'username and password', `, mechanism: ${sasl?.mechanism.slice('scram-'.length)}`),
      ];
  }
}

/** JSON's strings and escapes are YAML's too. */
function quoted(text: string): string {
  return /^[A-Za-z][\w./-]*$/.test(text) && !/^(null|true|false)$/i.test(text) ? text : printable(JSON.stringify(text));
}
