// What is allowed, and probably not meant.

import { type Problem, show } from '../fields/problems';
import { watchdogChannels } from '../model/channels';
import type { Config, Rule } from '../model/config';
import { watchingRules } from '../model/matching';
import { overlappingClaims } from './claims';
import type { Merged } from './include';
import type { Parsed } from './parse';
import { prometheusWarnings } from './prometheus';

const WHOLE_CLUSTER_ARN = /^arn:[\w-]+:kafka:[\w-]+:\d{12}:cluster\/[^/]+\/[^/]+$/;

/** MSK's listeners for IAM: in the VPC, and public. */
const IAM_PORTS = /\.kafka(-serverless)?\.[\w-]+\.amazonaws\.com:9[01]98$/;

/** All of them, each at the place where it was written. */
export function locatedWarnings({ config, origins }: Parsed, merged: Merged): Problem[] {
  return [...merged.warnings, ...origins.locate([...warnings(config), ...overlappingClaims(config.groups, origins)])];
}

export function* warnings(config: Config): Generator<Problem> {
  for (const { name, auth, tls, bootstrap } of Object.values(config.clusters)) {
    const path = ['clusters', name];
    if (auth?.type === 'iam' && !WHOLE_CLUSTER_ARN.test(auth.clusterArn)) {
      const message = `is ${show(auth.clusterArn)}, which is not a whole ARN, so MSK will refuse the login. Copy it from: aws kafka list-clusters-v2`;
      yield { path: [...path, 'auth', 'iam', 'clusterArn'], message };
    }
    if (auth?.type !== 'iam' && bootstrap.some((broker) => IAM_PORTS.test(broker))) {
      yield {
        path: [...path, 'auth'],
        message: "is not iam, but the brokers' port is the one that MSK keeps for IAM.",
      };
    }
    if (auth && !tls)
      yield { path: [...path, 'tls'], message: 'is false, so the login crosses the network unencrypted.' };
    if (!config.groups.some((rule) => rule.cluster === name)) {
      yield { path, message: 'has no rule, so none of its groups is watched. Add one under groups.' };
    } else if (watchingRules(config, name).length === 0) {
      const fix = 'To watch the rest, add { match: "*" } after them.';
      yield { path, message: `has only rules that ignore, so none of its groups is watched. ${fix}` };
    }
  }
  yield* prometheusWarnings(config);
  const notified = new Set(config.groups.flatMap((rule) => rule.notify));
  for (const [name, { emails, topicArn, format, notices }] of Object.entries(config.channels)) {
    if (format === 'pagerduty' && notices) {
      yield {
        path: ['channels', name, 'notices'],
        message: 'is true, but a pagerduty channel never gets notices, since each would wake someone.',
      };
    }
    if (notified.has(name) && format === 'text' && emails.length === 0 && !topicArn) {
      yield {
        path: ['channels', name],
        message: 'has no emails or topicArn. Nobody gets its pages until they subscribe to its topic.',
      };
    }
  }
  if (config.watchdog.emails.length === 0 && !config.watchdog.topicArn) {
    yield {
      path: ['watchdog'],
      message: `has no emails or topicArn. Nobody hears of ${watchdogChannels(config).length > 0 ? 'the notifier' : 'Lagwarden'} failing until they subscribe to its topic.`,
    };
  }
  for (const [index, rule] of config.groups.entries()) {
    const found = [...ruleWarnings(rule), ...(rule.ignore ? ignoring(rule) : withoutEffect(rule, config))];
    for (const { path, message } of found) yield { path: ['groups', index, ...path], message };
  }
}

function* ruleWarnings({ mode, actions, pattern, match, target }: Rule): Generator<Problem> {
  if (mode !== 'observe' && Object.keys(actions).length === 0) {
    yield { path: ['mode'], message: `is ${mode}, but the rule has no actions, so it only pages.` };
  }
  if (/^\^|\$$|\.\*$|\.\+|\\[.d]|\|/.test(match) && !/^[\w.-]+\.\*$/.test(match)) {
    yield {
      path: ['match'],
      message: `is ${show(match)}, which looks like a regular expression. Only * and ? are special here.`,
    };
  }
  if (pattern && target && mode === 'auto') {
    yield {
      path: ['match'],
      message: `is the pattern ${show(match)}, so trouble in any group that it matches is acted on through one target.`,
    };
  }
}

function* ignoring({ unusedKeys = [] }: Rule): Generator<Problem> {
  if (unusedKeys.length === 0) return;
  yield {
    path: ['ignore'],
    message: `is true, so nothing is watched or done, whatever is written for ${unusedKeys.join(', ')}. To act without waking anyone, write wake: never instead.`,
  };
}

/** Settings that another one cancels. */
function* withoutEffect(rule: Rule, { channels }: Config): Generator<Problem> {
  const { wake, notify, minLag, ceiling, actions, playbook, mode } = rule;
  const getsNotices = (name: string): boolean => !!channels[name]?.notices && channels[name].format !== 'pagerduty';
  if (wake === 'never' && !notify.some(getsNotices)) {
    yield {
      path: ['wake'],
      message:
        'is never, and no channel under notify takes notices, so nobody hears of its incidents. Add one that does.',
    };
  }
  if (minLag !== undefined && ceiling && minLag > ceiling.lag) {
    yield {
      path: ['minLag'],
      message: `is ${minLag}, so the ceiling of ${ceiling.lag} opens no incident until lag is that high. Lower minLag, or raise the ceiling.`,
    };
  }
  if (!actions.scale?.early) return;
  const path = ['actions', 'scale', 'early'];
  if (mode === 'manual') {
    yield { path, message: 'is true, but in manual mode nothing is scaled until a person asks. Write mode: auto.' };
  } else if (playbook.overloaded && playbook.overloaded[0] !== 'scale') {
    yield {
      path,
      message: "is true, but a surge is overloaded, and the playbook's row for that does not start with scale.",
    };
  }
}
