// Every key that a configuration may hold, with its default. Each action and each kind of target brings its own.

import { definitionOf } from '../actions';
import * as fields from '../fields';
import {
  choice,
  count,
  derived,
  duration,
  type Field,
  flag,
  id,
  listOf,
  mapping,
  named,
  oneOf,
  optional,
  required,
  type Spec,
  section,
  sequence,
  setting,
  switchableSection,
} from '../fields';
import {
  ACTION_TYPES,
  type ActionLimits,
  type Actions,
  type ActionType,
  type AuthConfig,
  type Channel,
  type ClusterConfig,
  type Config,
  DIAGNOSES,
  type Rule,
  type Timeouts,
  type VpcPlacement,
  type Watchdog,
} from '../model/config';
import { DAY, HOUR, MINUTE, SECOND } from '../model/time';
import { targetField } from '../targets';
import { type KubernetesClusters, kubernetesField, withConnections } from './kubernetes';
import { defaultFormat, notifierSettings, watchdogNotify } from './notifier-channels';
import { prometheusField } from './prometheus';
import { schedulesField } from './schedules';

/** More than can be deployed, since `watch` and `replay` are not bound by CloudFormation. */
export const MAX_RULES = 5000;
const MAX_SHARDS = 64;

type WrittenRule = Omit<Rule, 'id' | 'match' | 'pattern' | 'cluster' | 'maxTimeLagWritten' | 'unusedKeys'> & {
  readonly match: string | readonly string[];
  readonly cluster?: string;
};

/** A configuration whose values have been read, before the defaults that are derived. */
export interface Written extends Omit<Config, 'clusters' | 'groups'> {
  readonly clusters: Readonly<Record<string, Omit<ClusterConfig, 'name'>>>;
  /** Each target gets a copy of its cluster's entry. */
  readonly kubernetes?: KubernetesClusters;
  readonly groups: readonly WrittenRule[];
  readonly sampleEveryMs: number;
  /** For editors and the manual. The files are merged in before the schema is applied. */
  readonly include?: string | readonly string[];
}

const noItems = (): readonly string[] => [];

/** A mapping that may be left out, since each of its keys may. */
function defaulted<Section>(field: Field<Section>, doc: string, words: string): fields.Setting<Section> {
  return { field: optional(field, doc, words).field, fallback: field.parse({}) };
}

function authField(): Field<AuthConfig> {
  const secret = (keys: string): fields.Setting<string> => required(id.secret, `A secret with ${keys}.`);
  const [password, extensions] = [
    secret('`username` and `password`'),
    named(id.anyText, 'Write a mapping of names to values.'),
  ];
  const kinds = {
    iam: section({ clusterArn: required(id.clusterArn, "The MSK cluster's ARN.") }),
    plain: section({ secret: password }),
    scram: section({
      secret: password,
      mechanism: setting(choice(['sha-256', 'sha-512'], 'scram'), '`sha-256` or `sha-512`.', 'sha-512'),
    }),
    mtls: section({ secret: secret('`certificate`, `privateKey` and, if that is encrypted, `privateKeyPassword`') }),
    oauth: section({
      secret: secret('`clientId` and `clientSecret`'),
      tokenEndpoint: required(id.url, 'Where client credentials are exchanged for a token.'),
      scope: optional(id.anyText, 'The scope to ask for.'),
      extensions: optional(extensions, 'SASL extensions.'),
    }),
  };
  return oneOf(kinds, '{ scram: { secret: kafka/lagwarden } }') as Field<AuthConfig>;
}

function clusterSettings(): Spec<Omit<ClusterConfig, 'name'>> {
  const tls = switchableSection<ClusterConfig['tls']>({
    caSecret: optional(id.secret, "A secret with a private CA's certificates as PEM.", 'the public CAs'),
  });
  return {
    bootstrap: required(id.brokers, 'Brokers as `host:port`. Without a port, 9092.'),
    tls: derived(
      tls,
      '`true`, `false`, or a mapping with `caSecret`: a secret with a private CA as PEM.',
      'on with `auth`, otherwise off',
      ({ auth }) => auth && {},
    ),
    auth: optional(authField(), 'How to log in.', 'no login'),
    shards: setting(count(1, MAX_SHARDS), `Sampler invocations that share the groups, up to ${MAX_SHARDS}.`, 1),
    sampleEveryMs: derived(
      duration(10 * SECOND, HOUR),
      'For this cluster alone.',
      'the top-level value',
      (it) => it.sampleEveryMs,
    ),
    maxConcurrentActions: setting(count(1, 1000), 'Actions under way at once in this cluster.', 3),
  };
}

function actionSetting(type: ActionType): fields.Setting<unknown> {
  const { doc, settings, limits } = definitionOf(type);
  const [{ cooldown, perDay }, between] = [limits, 'The least time between two of these on one target.'];
  const most = 'The most of these on one target in 24 hours.';
  const spec: Spec<ActionLimits> = {
    ...settings(fields),
    cooldownMs:
      typeof cooldown === 'string'
        ? setting(duration(), between, cooldown)
        : derived(duration(), between, cooldown[0], ({ windowMs }) => Math.round(windowMs * cooldown[1])),
    perDay:
      typeof perDay === 'number'
        ? setting(count(1, 1000), most, perDay)
        : derived(count(1, 1000), most, perDay[0], perDay[1]),
  };
  return optional(switchableSection(spec), doc, 'off');
}

function timeoutSettings(): Spec<Timeouts> {
  return {
    stopMs: setting(duration(SECOND, DAY), 'For the tasks to stop and the group to empty.', '3m'),
    startMs: setting(duration(SECOND, DAY), 'For tasks to run, join and commit.', '5m'),
    settleMs: derived(
      duration(0, DAY),
      'After an action, before its effect is measured.',
      'a fifth of the window, or two samples if that is longer',
      ({ windowMs, sampleEveryMs }) => Math.max(Math.round(windowMs / 5), 2 * sampleEveryMs),
    ),
    holdMs: derived(
      duration(SECOND, 7 * DAY),
      'At zero tasks, before the watchdog calls people.',
      '15 minutes, or 5 more than `stop` and `start` together if that is longer',
      ({ stopMs, startMs }) => Math.max(15 * MINUTE, stopMs + startMs + 5 * MINUTE),
    ),
  };
}

export function ruleSettings(): Spec<WrittenRule> {
  const ceiling = section({
    lag: required(count(1), 'Records.'),
    forMs: setting(duration(), 'How long lag must stay above that.', '5m'),
  });
  const actions = section<Actions>(
    Object.fromEntries(ACTION_TYPES.map((type) => [type, actionSetting(type)])) as Spec<Actions>,
  );
  const maxTimeLag = setting(
    duration(SECOND),
    'A backlog that is older and is not draining is an incident. If you write it, it outranks a habit.',
    '10m',
  );
  const row = listOf(choice(ACTION_TYPES), 'List actions, as in [scale, skip], or write [] for none.').optional();
  const playbook = mapping(Object.fromEntries(DIAGNOSES.map((diagnosis) => [diagnosis, row])));
  return {
    match: required(
      id.match,
      'A group id, a quoted glob in which `*` is any run of characters and `?` any one, or a list of those.',
    ),
    cluster: optional(id.clusterName, 'Required when there are several.', 'the only one'),
    growth: setting(count(1), 'Lag that rises by more than this many records in one window opens an incident.', 10_000),
    windowMs: setting(duration(SECOND, DAY), 'The time over which growth is measured: five samples to a day.', '10m'),
    // As a function until the rule is resolved, the default can be told from the same value written down.
    maxTimeLagMs: { ...maxTimeLag, fallback: () => maxTimeLag.fallback as number },
    commitEveryMs: optional(duration(SECOND), 'The time between commits, known from the first sample.', 'learned'),
    stallAfterMs: optional(duration(SECOND), 'How long a commit may stand still with records waiting.', 'learned'),
    minLag: optional(count(1), 'Fewer waiting records than this open no incident, unless data is at risk.'),
    habits: optional(flag(), 'With `false`, no schedule, delay or long commit interval is learned.', '`true`'),
    wake: optional(
      choice(['always', 'when-needed', 'never']),
      '`always` pages for every incident, `when-needed` only when a person has something to do, and `never` sends notices only.',
      '`always`',
    ),
    schedules: optional(schedulesField(), 'Hours of the week in which pages, actions or both are held back.'),
    ignore: optional(
      flag(),
      'With `true`, its groups are not read, and get no incident, metric, alarm, page or action.',
      '`false`',
    ),
    ceiling: optional(ceiling, 'A plain limit on lag.'),
    topics: derived(id.topics(0), 'Topics that it must read, whose offsets are never leftovers.', 'none', noItems),
    offsetReset: setting(choice(['latest', 'earliest']), "The consumers' `auto.offset.reset`.", 'latest'),
    metrics: setting(
      choice(['rule', 'groups', 'partitions']),
      "`rule`: a named group's totals, or a pattern's worst values. `groups`: also each group. `partitions`: also each partition's lag.",
      'rule',
    ),
    expectedGroups: optional(count(0), 'How many groups each glob matches. Only the cost in `check` goes by it.'),
    mode: setting(
      choice(['observe', 'manual', 'auto']),
      '`observe` says what it would do, and is granted no write. `manual` acts when asked. `auto` acts.',
      'observe',
    ),
    target: optional(targetField(fields), 'What runs the consumers. Actions need one.'),
    actions: defaulted(actions, 'What may be done.', 'nothing'),
    playbook: defaulted(playbook, 'For a diagnosis, the actions to try in turn. `[]` tries none.', 'the usual order'),
    timeouts: defaulted(section(timeoutSettings()), 'Deadlines for the steps of an action.', 'each has its own'),
    notify: setting(id.channelNames, 'The channels that get the pages.', 'default'),
    runbook: optional(id.url, 'A link for every page.'),
  };
}

export function configSchema(): Field<Written> {
  const topicArn = optional(id.topicArn, 'An SNS topic of your own.', 'a new topic');
  const channel = section<Channel>({
    emails: derived(id.emails, 'Addresses to subscribe. Each must confirm.', 'none', noItems),
    topicArn,
    ...notifierSettings(),
    format: derived(
      choice(['text', 'json', 'chat', 'pagerduty']),
      "A topic's: `text`, `json`, `chat` or `pagerduty`.",
      '`text`',
      defaultFormat,
    ),
    notices: derived(
      flag(),
      'Whether it also gets what should wake nobody. A `pagerduty` channel never does.',
      'true, but false for `pagerduty`',
      ({ format, pagerduty }) => format !== 'pagerduty' && !pagerduty,
    ),
    grouping: optional(flag(), 'Whether groups that go wrong together get one page.', 'true, but false for `json`'),
  });
  const channels = named(channel, 'Name each channel, as in { default: { emails: [...] } }.').transform((given) => ({
    default: channel.parse({}),
    ...given,
  }));
  const watchdog = section<Watchdog>({
    emails: derived(id.emails, 'Addresses to subscribe.', "the default channel's, on a new topic", (it) =>
      it.topicArn ? [] : it.defaultEmails,
    ),
    topicArn,
    notify: optional(
      watchdogNotify,
      'PagerDuty and Slack channels that get its alarms too.',
      'the default channel if it is one, on a new topic',
    ),
  });
  const vpc = section<VpcPlacement>({
    id: required(id.vpc, "The VPC's id."),
    subnets: required(id.subnets, 'Private subnets that reach the brokers and AWS.'),
    securityGroups: derived(id.securityGroups, "The functions' security groups.", 'a new one', noItems),
  });
  const cluster = section(clusterSettings());
  const rule = section(ruleSettings(), 'Write a rule, as in { match: billing }.');
  const clusters = named(cluster, 'Name each cluster, as in { main: { bootstrap: "host:9092" } }.');
  const groups = sequence(rule, 'List rules, each starting with "- match:".', MAX_RULES);
  const top: Spec<Written> = {
    name: setting(
      id.deploymentName,
      'Names the stack, functions, alarms and dashboard. Up to 40 letters, digits and hyphens.',
      'lagwarden',
    ),
    clusters: required(clusters, 'Kafka clusters, by a name of your choosing.'),
    include: optional(
      id.includes,
      'Paths or globs, relative to this file, of files with `groups` and `channels`. Their rules come first.',
    ),
    groups: required(groups, 'Rules. The first that matches a group wins.'),
    sampleEveryMs: setting(
      duration(10 * SECOND, HOUR),
      '`10s`, `12s`, `15s`, `20s`, `30s`, or whole minutes up to `1h`.',
      '1m',
    ),
    channels: defaulted(channels, 'Where pages go.', 'one, `default`, with no subscriber'),
    watchdog: defaulted(
      watchdog,
      'Who hears from CloudWatch that Lagwarden is failing.',
      "the default channel's emails",
    ),
    kubernetes: optional(kubernetesField(), 'Kubernetes clusters for targets, by a name of your choosing.'),
    vpc: optional(vpc, 'Where the functions run.', 'outside any VPC'),
    prometheus: optional(prometheusField(), 'Where each sample is also sent, by remote write.', 'nowhere'),
    metricNamespace: setting(id.namespace, 'The CloudWatch namespace.', 'Lagwarden'),
    logRetentionDays: setting(
      count(1, 3653),
      "How long the functions' logs are kept: a period that CloudWatch Logs offers.",
      30,
    ),
  };
  return section(top, 'Write a mapping with clusters and groups.').transform(withConnections);
}
