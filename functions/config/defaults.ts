// From what was written to what was meant.

import type {
  ActionLimits,
  Actions,
  Channel,
  ClusterConfig,
  Config,
  ParameterAction,
  Rule,
  TargetConfig,
  Timeouts,
} from '../model/config';
import { HOUR, MINUTE } from '../model/time';
import type { Written } from './schema';

type WrittenRule = Written['groups'][number];
type WrittenActions = NonNullable<WrittenRule['actions']>;

export function withDefaults(written: Written): Config {
  const sampleEveryMs = written.sampleEvery ?? MINUTE;
  const clusters = Object.entries(written.clusters).map(([name, given]) => cluster(name, given, sampleEveryMs));
  const channels = Object.entries({ default: {}, ...written.channels }).map(([name, given]) => [name, channel(given)]);
  const defaultEmails = written.watchdog?.topicArn ? [] : (written.channels?.default?.emails ?? []);
  return {
    name: written.name ?? 'lagwarden',
    metricNamespace: written.metricNamespace ?? 'Lagwarden',
    clusters: Object.fromEntries(clusters.map((each) => [each.name, each])),
    groups: written.groups.map((given) => {
      const name = given.cluster ?? clusters[0]?.name ?? '';
      return rule(given, name, clusters.find((each) => each.name === name)?.sampleEveryMs ?? sampleEveryMs);
    }),
    channels: Object.fromEntries(channels),
    watchdog: { ...written.watchdog, emails: written.watchdog?.emails ?? defaultEmails },
    vpc: written.vpc && { ...written.vpc, securityGroups: written.vpc.securityGroups ?? [] },
    logRetentionDays: written.logRetentionDays ?? 30,
  };
}

function cluster(name: string, given: Written['clusters'][string], sampleEveryMs: number): ClusterConfig {
  const { auth } = given;
  return {
    name,
    bootstrap: given.bootstrap,
    tls: (given.tls ?? (auth && {})) || undefined,
    auth: auth?.type === 'scram' ? { ...auth, mechanism: auth.mechanism ?? 'sha-512' } : auth,
    shards: given.shards ?? 1,
    sampleEveryMs: given.sampleEvery ?? sampleEveryMs,
    maxConcurrentActions: given.maxConcurrentActions ?? 3,
  };
}

function channel({ emails = [], format = 'text', notices, topicArn }: Partial<Channel>): Channel {
  return { emails, topicArn, format, notices: notices ?? format !== 'pagerduty' };
}

function rule(given: WrittenRule, cluster: string, sampleEveryMs: number): Rule {
  const windowMs = given.window ?? 10 * MINUTE;
  return {
    id: `${cluster}/${given.match}`,
    cluster,
    match: given.match,
    pattern: /[*?]/.test(given.match),
    growth: given.growth ?? 10_000,
    windowMs,
    maxTimeLagMs: given.maxTimeLag ?? 10 * MINUTE,
    commitEveryMs: given.commitEvery,
    ceiling: given.ceiling && { lag: given.ceiling.lag, forMs: given.ceiling.for ?? 5 * MINUTE },
    topics: given.topics ?? [],
    offsetReset: given.offsetReset ?? 'latest',
    metrics: given.metrics ?? 'rule',
    mode: given.mode ?? 'observe',
    target: given.target && target(given.target),
    actions: actions(given.actions ?? {}, windowMs),
    playbook: given.playbook ?? {},
    timeouts: timeouts(given.timeouts ?? {}, windowMs, sampleEveryMs),
    notify: given.notify ?? ['default'],
    runbook: given.runbook,
  };
}

function target(given: NonNullable<WrittenRule['target']>): TargetConfig {
  return given.type === 'ecs' ? { ...given, autoScaling: given.autoScaling ?? false } : given;
}

function timeouts(given: NonNullable<WrittenRule['timeouts']>, windowMs: number, sampleEveryMs: number): Timeouts {
  const { stop = 3 * MINUTE, start = 5 * MINUTE } = given;
  return {
    stopMs: stop,
    startMs: start,
    settleMs: given.settle ?? Math.max(Math.round(windowMs / 5), 2 * sampleEveryMs),
    holdMs: given.hold ?? Math.max(15 * MINUTE, stop + start + 5 * MINUTE),
  };
}

function actions({ scale, restart, boost, catchUp, degrade, skip }: WrittenActions, windowMs: number): Actions {
  return {
    ...(scale && {
      scale: {
        maxTasks: scale.maxTasks,
        drainWithinMs: scale.drainWithin ?? windowMs,
        ...limits(scale, Math.round(windowMs / 2), 12),
      },
    }),
    ...(restart && { restart: limits(restart, 30 * MINUTE, 3) }),
    ...(boost && { boost: parameterAction(boost) }),
    ...(catchUp && {
      catchUp: {
        reorderTolerant: catchUp.reorderTolerant,
        standby: {
          group: catchUp.standby.group,
          target: target(catchUp.standby.target),
          tasks: catchUp.standby.tasks ?? 1,
        },
        ...limits(catchUp, HOUR, 2),
      },
    }),
    ...(degrade && { degrade: parameterAction(degrade) }),
    ...(skip && {
      skip: {
        dropTolerant: skip.dropTolerant,
        whenOlderThanMs: skip.whenOlderThan,
        keepMs: skip.keep ?? 0,
        ...limits(skip, windowMs, 4),
      },
    }),
  };
}

function parameterAction(given: Exclude<WrittenActions['boost'], false | undefined>): ParameterAction {
  const { parameter, value, restart = false } = given;
  return { parameter, value, restart, ...limits(given, 15 * MINUTE, 6) };
}

function limits(given: { cooldown?: number; perDay?: number }, cooldownMs: number, perDay: number): ActionLimits {
  return { cooldownMs: given.cooldown ?? cooldownMs, perDay: given.perDay ?? perDay };
}
