// Turns props into what lagwarden.yaml would hold. A value that only CloudFormation knows is deferred: synth checks
// the configuration with a stand-in for it, and the deploy checks it again with the real one.

import { Duration, Fn, type IResource, Token, TokenComparison } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IStringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { type Deferred, fillDeferred } from '../functions/config/deferred';
import type { Origins } from '../functions/config/origins';
import { type Parsed, parseWithOrigins } from '../functions/config/parse';
import { ConfigError, type KeyPath } from '../functions/fields/problems';
import type { Region } from '../functions/model/grant';
import { workspaceIn } from '../functions/model/prometheus';
import { Auth } from './auth';
import { mskPrefix } from './blueprint/kafka-grants';
import { parameterArn } from './blueprint/target-grants';
import { Target } from './target';

const ELSEWHERE = 'ap-southeast-1:000000000000';

/** By key. Each is well-formed, and as long as the real value is likely to be: policies are measured with these. */
const STAND_INS: readonly (readonly [RegExp, (mark: string) => string])[] = [
  [/^\.prometheus\.labels\./, (mark) => mark],
  [/^\.prometheus\.url$/, (mark) => `https://${mark}.invalid/workspaces/${mark.padEnd(39, 'w')}/api/v1/remote_write`],
  [/\.bootstrap$/, (mark) => `${mark}.invalid:9092`],
  [/\.clusterArn$/, (mark) => `arn:aws:kafka:${ELSEWHERE}:cluster/${mark.padEnd(32, 'x')}/${'0'.repeat(39)}`],
  [/\.(secret|caSecret)$/, (mark) => `arn:aws:secretsmanager:${ELSEWHERE}:secret:${mark.padEnd(64, 'x')}`],
  [/\.topicArn$/, (mark) => `arn:aws:sns:${ELSEWHERE}:${mark.padEnd(80, 'x')}`],
  [/\.function\.arn$/, (mark) => `arn:aws:lambda:${ELSEWHERE}:function:${mark.padEnd(64, 'x')}`],
  [/\.ecs\.(cluster|service)$/, (mark) => mark.padEnd(80, 'x')],
  [/\.kubernetes\.(.*\.)?(eks|namespace|deployment|statefulSet|autoscaler)$/, (mark) => mark.padEnd(48, 'x')],
  [/^\.kubernetes\..*\.server$/, (mark) => `https://${mark}.invalid`],
  [/\.certificateAuthority$/, () => '-----BEGIN CERTIFICATE-----'],
  [/\.(uuid|parameter|dropTolerant|reorderTolerant|topics(\..+)?)$/, (mark) => mark.padEnd(48, 'x')],
  [/\.(workload|value|scope|extensions\..*)$/, (mark) => mark],
  [/\.(tokenEndpoint|runbook)$/, (mark) => `https://${mark}.invalid`],
  [/\.emails$/, (mark) => `${mark}@example.invalid`],
  [/\.(maxTasks|maxRecords|tasks|perDay|maxConcurrentActions)$/, () => '1'],
  [/\.(cooldown|drainWithin|whenOlderThan|keep|commitEvery|for|settle)$/, () => '1m'],
];

export class Deferrals {
  /** The tokens, which the deploy resolves and fills in. */
  readonly values: string[] = [];
  private readonly standIns: string[] = [];
  private readonly deferred = new Map<string, Deferred>();
  /** From each text that stands in for a token to that token. */
  private readonly tokens = new Map<string, string>();

  constructor(private readonly region: Region) {}

  /** `path` is where the props stand in the configuration. */
  write(props: unknown, path: KeyPath): unknown {
    if (props instanceof Target) this.requireNearby(props._bind().resource, path);
    if (props instanceof Auth || props instanceof Target) return this.write(props._bind().keys, path);
    if (props instanceof Duration) {
      return props.isUnresolved() ? this.defer(props.formatTokenToNumber(), path) : `${props.toMilliseconds()}ms`;
    }
    if (typeof props === 'string' && Token.isUnresolved(props)) return this.defer(props, path);
    if (typeof props === 'number' && Token.isUnresolved(props)) return this.defer(Token.asString(props), path);
    if (typeof props !== 'object' || props === null) return props;
    if (Array.isArray(props)) {
      if (Token.isUnresolved(props)) return this.defer(Fn.join(',', props), path);
      return props.map((item, index) => this.write(item, [...path, index]));
    }
    if (Construct.isConstruct(props)) return this.write(this.nameOf(props, path), path);
    const given = Object.entries(props).filter(([, value]) => value !== undefined);
    return Object.fromEntries(given.map(([key, value]) => [key, this.write(value, [...path, key])]));
  }

  /** With stand-ins for what is deferred. */
  parse(written: object, origins: Origins): Parsed {
    return parseWithOrigins(fillDeferred(JSON.stringify(written), this.standIns), origins);
  }

  /** Puts the tokens back into a text that was made from `parse`'s result. */
  readonly reveal = (text: string): string => {
    if (!text.includes('deferred-')) return text;
    const found = [...this.tokens].filter(([standIn]) => text.includes(standIn));
    const longestFirst = found.toSorted(([a], [b]) => b.length - a.length);
    return longestFirst.reduce((revealed, [standIn, token]) => revealed.replaceAll(standIn, () => token), text);
  };

  /** The configuration names a target without its account or Region, so one elsewhere would be taken for another. */
  private requireNearby(resource: IResource | undefined, path: KeyPath): void {
    for (const part of ['account', 'region'] as const) {
      const [theirs, ours] = [resource?.env?.[part], this.region[part]];
      if (theirs === undefined || Token.compareStrings(theirs, ours) !== TokenComparison.DIFFERENT) continue;
      const message = `is in ${part} ${theirs}, and Lagwarden in ${ours}. Deploy a Lagwarden there, or use Target.function.`;
      throw new ConfigError([{ path, message }]);
    }
  }

  private nameOf(resource: Partial<ISecret & ITopic & IStringParameter>, path: KeyPath): string {
    const key = path.at(-1);
    if ((key === 'secret' || key === 'caSecret') && resource.secretArn) return resource.secretArn;
    if (key === 'topicArn' && resource.topicArn) return resource.topicArn;
    if (key === 'parameter' && resource.parameterName && resource.parameterArn) {
      // A name may or may not start with a slash, so the ARN cannot be made from a token.
      if (Token.isUnresolved(resource.parameterName)) {
        const standIn = this.standIns[this.defer(resource.parameterName, path).$deferred] as string;
        this.tokens.set(parameterArn(standIn, this.region), resource.parameterArn);
      }
      return resource.parameterName;
    }
    const message = `is the construct ${resource.node?.path}, which is not what this prop takes. See the prop's type.`;
    throw new ConfigError([{ path, message }]);
  }

  private defer(token: string, path: KeyPath): Deferred {
    const keys = `.${path.filter((key) => typeof key === 'string').join('.')}`;
    const kind = STAND_INS.findIndex(([pattern]) => pattern.test(keys));
    const makeStandIn = STAND_INS[kind]?.[1];
    if (!makeStandIn) {
      const message = 'is known only at deploy time, but the stack is built from it. Write a plain value.';
      throw new ConfigError([{ path, message }]);
    }
    const known = this.deferred.get(`${kind} ${token}`);
    if (known) return known;
    const deferred = { $deferred: this.values.length };
    const standIn = makeStandIn(`deferred-${deferred.$deferred}-value`);
    this.deferred.set(`${kind} ${token}`, deferred);
    this.values.push(token);
    this.standIns.push(standIn);
    if (standIn.includes('deferred-')) this.tokens.set(standIn, token);
    if (keys.endsWith('.clusterArn')) {
      for (const resource of ['group', 'topic'] as const) {
        this.tokens.set(mskPrefix(standIn, resource), Fn.join(`:${resource}/`, Fn.split(':cluster/', token)));
      }
    }
    if (keys === '.prometheus.url')
      this.tokens.set(String(workspaceIn(standIn).id), Fn.select(4, Fn.split('/', token)));
    return deferred;
  }
}
