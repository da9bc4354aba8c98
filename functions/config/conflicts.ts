// Values that are each fine alone, and wrong together.

import { alternatives, type KeyPath, type Problem, show } from '../fields/problems';
import { formatDuration } from '../fields/quantities';
import { type Config, type Diagnosis, type Rule, standbyOf } from '../model/config';
import { enablingAction } from '../model/plan';
import { MINUTE } from '../model/time';
import { targetKey } from '../targets';
import { rivalClaims } from './claims';
import { notifierConflicts } from './notifier-channels';
import type { Origins } from './origins';
import { prometheusConflicts } from './prometheus';
import { RuleIndex } from './rule-index';
import type { Written } from './schema';

export const SAMPLES_IN_WINDOW = 5;
const SAMPLES_IN_STALL = 2;

/** The only periods that CloudWatch Logs accepts. */
const LOG_RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

/** No action is taken for these, so a playbook's row for one would be ignored. */
const NOT_INCIDENTS: readonly string[] = ['healthy', 'inactive', 'unknown'] satisfies Diagnosis[];

export function* conflicts(config: Config, written: Written, origins: Origins): Generator<Problem> {
  if (Object.keys(config.clusters).length === 0) {
    yield { path: ['clusters'], message: 'is empty. Name a cluster, as in { main: { bootstrap: "host:9092" } }.' };
    return;
  }
  if (config.groups.length === 0) {
    yield { path: ['groups'], message: 'is an empty list. Add a rule; { match: "*" } watches every group.' };
  }
  if (!LOG_RETENTION_DAYS.includes(config.logRetentionDays)) {
    const allowed = alternatives(LOG_RETENTION_DAYS.map(String));
    yield {
      path: ['logRetentionDays'],
      message: `is ${config.logRetentionDays}. CloudWatch Logs takes only ${allowed}.`,
    };
  }
  yield* unschedulable(['sampleEvery'], written.sampleEveryMs);
  for (const [name, cluster] of Object.entries(config.clusters)) {
    if (cluster.sampleEveryMs !== written.sampleEveryMs)
      yield* unschedulable(['clusters', name, 'sampleEvery'], cluster.sampleEveryMs);
    if (!cluster.tls && (cluster.auth?.type === 'iam' || cluster.auth?.type === 'mtls')) {
      yield {
        path: ['clusters', name, 'tls'],
        message: `is false, but ${cluster.auth.type} works only over TLS. Remove tls.`,
      };
    }
  }
  yield* sharedTopics(config);
  yield* notifierConflicts(config);
  yield* prometheusConflicts(config);
  const rules = new RuleIndex(config.groups);
  yield* rivalClaims(config.groups, rules, origins);
  for (const [index, rule] of config.groups.entries()) {
    const found = [
      ...references(rule, config, written.groups[index]?.cluster),
      ...(rule.ignore ? [] : [...times(rule, config), ...stallLimit(rule, config)]),
      ...actions(rule),
      ...standby(rule, rules),
    ];
    yield* found.map(({ path, message }) => ({ path: ['groups', index, ...path], message }));
  }
}

/** A schedule counts in minutes, and one invocation takes a whole number of samples. */
function* unschedulable(path: KeyPath, ms: number): Generator<Problem> {
  if (ms % MINUTE === 0 || (MINUTE % ms === 0 && ms % 1000 === 0)) return;
  yield {
    path,
    message: `is ${formatDuration(ms)}, which no schedule can keep. Write 10s, 12s, 15s, 20s, 30s or whole minutes.`,
  };
}

function* sharedTopics({ channels }: Config): Generator<Problem> {
  const users = new Map<string, string>();
  for (const [name, { topicArn }] of Object.entries(channels)) {
    if (topicArn === undefined) continue;
    const other = users.get(topicArn);
    if (other === undefined) users.set(topicArn, name);
    else {
      const message = `is ${show(topicArn)}, as in the channel ${other}. A topic has one format: use one channel, or two topics.`;
      yield { path: ['channels', name, 'topicArn'], message };
    }
  }
}

function* references(rule: Rule, config: Config, writtenCluster: string | undefined): Generator<Problem> {
  const [clusters, channels] = [Object.keys(config.clusters), Object.keys(config.channels)];
  if (writtenCluster === undefined && clusters.length > 1) {
    yield {
      path: ['cluster'],
      message: `is missing, and there are several clusters. Write ${alternatives(clusters)}.`,
    };
  } else if (!clusters.includes(rule.cluster)) {
    yield {
      path: ['cluster'],
      message: `is ${show(rule.cluster)}, which is not under clusters. Write ${alternatives(clusters)}.`,
    };
  }
  for (const name of rule.notify.filter((channel) => !channels.includes(channel))) {
    yield {
      path: ['notify'],
      message: `has ${show(name)}, which is not under channels. Add it there, or write ${alternatives(channels)}.`,
    };
  }
}

function* times({ cluster, windowMs, timeouts }: Rule, config: Config): Generator<Problem> {
  const everyMs = config.clusters[cluster]?.sampleEveryMs ?? 0;
  if (windowMs < SAMPLES_IN_WINDOW * everyMs) {
    const [window, every, least] = [windowMs, everyMs, SAMPLES_IN_WINDOW * everyMs].map(formatDuration);
    const message = `is ${window}, which holds fewer than five samples taken every ${every}. Write at least ${least}, or lower sampleEvery (10s at the least).`;
    yield { path: ['window'], message };
  }
  if (timeouts.holdMs <= timeouts.stopMs + timeouts.startMs) {
    const [hold, needed] = [timeouts.holdMs, timeouts.stopMs + timeouts.startMs].map(formatDuration);
    const message = `is ${hold}, so the watchdog could call people during a sound action. Write more than stop and start together (${needed}).`;
    yield { path: ['timeouts', 'hold'], message };
  }
}

function* stallLimit({ cluster, stallAfterMs, commitEveryMs = 0 }: Rule, config: Config): Generator<Problem> {
  if (stallAfterMs === undefined) return;
  const everyMs = config.clusters[cluster]?.sampleEveryMs ?? 0;
  const leastMs = SAMPLES_IN_STALL * everyMs;
  const [given, every, least, commits] = [stallAfterMs, everyMs, leastMs, commitEveryMs].map(formatDuration);
  if (stallAfterMs <= commitEveryMs) {
    const message = `is ${given}, but commitEvery is ${commits}, so every wait for a commit would be a stall. Write more than ${commits}.`;
    yield { path: ['stallAfter'], message };
  } else if (stallAfterMs < leastMs) {
    const message = `is ${given}, which is shorter than two samples taken every ${every}. Write at least ${least}, or lower sampleEvery (10s at the least).`;
    yield { path: ['stallAfter'], message };
  }
}

function* actions(rule: Rule): Generator<Problem> {
  const enabled = Object.keys(rule.actions);
  if (enabled.length > 0 && !rule.target) {
    const message = `is missing, and ${enabled[0]} needs one. Say what runs the consumers, as in { ecs: { cluster: apps, service: billing } }.`;
    yield { path: ['target'], message };
  }
  for (const [diagnosis, row] of Object.entries(rule.playbook)) {
    const path = ['playbook', diagnosis];
    const disabled = row.find((action) => !enabled.includes(action));
    if (row.length > 0 && NOT_INCIDENTS.includes(diagnosis)) {
      yield {
        path,
        message: `has ${row[0]}, but nothing is ever done to a group that is ${diagnosis}. Remove this row.`,
      };
    } else if (disabled) {
      yield {
        path,
        message: `has ${disabled}, which this rule does not enable. Add it under actions, or take it out here.`,
      };
    }
  }
}

function* standby(rule: Rule, rules: RuleIndex): Generator<Problem> {
  const declared = standbyOf(rule);
  if (!declared) return;
  const { group, target } = declared;
  const path = ['actions', enablingAction('standby') ?? '', 'standby'];
  const own = rules.forGroup(rule.cluster, group);
  const sharer = rules.sharingStandby(rule, group);
  const refuse = (why: string): Problem => ({ path: [...path, 'group'], message: `is ${show(group)}, ${why}` });
  if (rule.pattern) {
    yield {
      path: ['match'],
      message: `is the pattern ${show(rule.match)}, but a standby serves one group. Give that group its own rule.`,
    };
  } else if (group === rule.match) {
    yield refuse(`the main group itself. Name another, such as ${show(`${group}-catch-up`)}.`);
  } else if (sharer) {
    yield refuse(`which is also the standby of ${show(sharer.match)}. Give each group its own.`);
  } else if (own && own.mode !== 'observe' && Object.keys(own.actions).length > 0) {
    yield refuse(`on which the rule ${show(own.match)} may act. Put a rule for it in observe mode above that one.`);
  }
  const runner = rules.runBy(targetKey(target));
  if (runner && runner.match !== group) {
    const message = `is ${targetKey(target)}, which runs ${show(runner.match)}. The standby is stopped when it is done, so give it a target of its own.`;
    yield { path: [...path, 'target'], message };
  }
}
