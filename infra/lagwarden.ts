import { Annotations, Aspects, Names, Stack } from 'aws-cdk-lib';
import type { Alarm } from 'aws-cdk-lib/aws-cloudwatch';
import { Connections, type IConnectable } from 'aws-cdk-lib/aws-ec2';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { readConfigInput } from '../functions/config/file';
import { warnings } from '../functions/config/warnings';
import { alternatives, ConfigError, describeProblem, show } from '../functions/fields/problems';
import type { Config, Rule } from '../functions/model/config';
import { templateText } from '../functions/model/template-syntax';
import { checkRuleCount } from './blueprint/stacks';
import { channelTopicId, checkEmails } from './blueprint/topics';
import { Deferrals } from './deferrals';
import type { GroupProps } from './group-props';
import { IgnoredGroup } from './ignored-group';
import { propPath, settingsOf, topicsOf } from './keys';
import { checkNeighbours } from './neighbours';
import type { LagwardenProps } from './props';
import { Installation } from './resources/installation';
import { importNetwork, type Network, networkOf } from './resources/network';
import type { IWatchedGroup } from './watched-group';

/** Props with this key come from `fromConfigFile`. */
const FILE = Symbol('file');

/** Ahead of the CDK's own aspects, so that tags and the like reach what is made last. */
const FINISH_PRIORITY = 10;

/** Stands in for the rules while the rest is checked alone. Its window suits any `sampleEvery`. */
const ANY_RULE = { match: '*', window: '24h' };

/**
 * Watches Kafka consumer groups, says why one falls behind, and applies the gentlest action that its rule permits.
 *
 * @example
 * const lag = new Lagwarden(this, 'Lag', { vpc, clusters: { main: { bootstrap, auth: Auth.iam(clusterArn) } } });
 * lag.addGroup({ match: 'billing', mode: 'auto', target: Target.ecsService(billing), actions: { restart: {} } });
 */
export class Lagwarden extends Construct implements IConnectable {
  /** A Lagwarden as a `lagwarden.yaml` describes it. */
  static fromConfigFile(scope: Construct, id: string, path: string): Lagwarden {
    return new Lagwarden(scope, id, { clusters: {}, [FILE]: readConfigInput(path) } as LagwardenProps);
  }

  /** The default channel's topic. */
  readonly topic: ITopic;

  /** Where CloudWatch reports that Lagwarden is silent, blind, failing or keeping a service stopped. */
  readonly watchdogTopic: ITopic;

  /** The alarms that publish to `watchdogTopic`. */
  readonly watchdogAlarms: readonly Alarm[];

  /** For the policy of a secret, a key or a cluster in another account. It only reads. */
  readonly samplerRole: IRole;

  /** For the same. It has the writes that the rules' actions need. */
  readonly remediatorRole: IRole;

  private readonly deferrals: Deferrals;
  /** The configuration as a file would hold it. */
  private readonly settings: object;
  private readonly rules: unknown[];
  private readonly config: Config;
  private readonly network?: Network;
  private readonly installation: Installation;
  private readonly watched = new Map<string, IWatchedGroup>();
  private finished = false;

  constructor(scope: Construct, id: string, props: LagwardenProps) {
    super(scope, id);
    this.deferrals = new Deferrals(Stack.of(this));
    const file = (props as { [FILE]?: { groups: unknown[] } })[FILE];
    const name = props.name ?? Names.uniqueResourceName(this, { maxLength: 40 });
    const written = file ?? this.naming(() => this.deferrals.write({ groups: [], ...settingsOf(props), name }, []));
    const { groups = [], ...settings } = written as { groups?: unknown[] };
    [this.settings, this.rules] = [settings, groups];
    const cluster = Object.keys(props.clusters ?? {})[0];
    this.config = this.naming(() => this.parse(groups.length === 0 ? [{ ...ANY_RULE, cluster }] : groups));
    const { vpc } = this.config;
    this.network = this.naming(() => networkOf(this, vpc ? importNetwork(this, vpc) : props));
    const { config, deferrals, network } = this;
    this.installation = new Installation(this, { config, deferrals, network, givenTopics: topicsOf(props) });
    if (groups.length > 0) for (const rule of config.groups) this.watch(rule);

    this.topic = this.channelTopic('default');
    this.watchdogTopic = this.installation.topics.get('Watchdog');
    this.watchdogAlarms = this.installation.watchdogAlarms;
    this.samplerRole = this.installation.sampler.role;
    this.remediatorRole = this.installation.remediator.role;
    Aspects.of(this).add({ visit: () => this.naming(() => this.finish()) }, { priority: FINISH_PRIORITY });
  }

  /** Lets the sampler and the remediator reach the brokers: `lag.connections.allowTo(brokers, Port.tcp(9098))`. */
  get connections(): Connections {
    if (this.network) return new Connections({ securityGroups: this.network.securityGroups });
    throw new Error(`${this.node.path} has no connections, since it runs outside any VPC. Give it the vpc prop.`);
  }

  /** Adds a rule after those so far. The first rule that matches a group wins. */
  addGroup(props: GroupProps): IWatchedGroup {
    const index = this.rules.length;
    return this.naming(
      () => {
        const written = this.deferrals.write(props, ['groups', 0]);
        const rule = this.parse([written]).groups[0] as Rule;
        if (this.watched.has(rule.id)) {
          const message = `is ${show(rule.match)}, which already has a rule. Only the first applies: merge the two.`;
          throw new ConfigError([{ path: ['groups', index, 'match'], message }]);
        }
        checkRuleCount(index + 1);
        this.rules.push(written);
        return this.watch(rule);
      },
      `addGroup(${show(props?.match)})`,
    );
  }

  /** The rule with this `match`. `cluster` may be left out when there is one. */
  group(match: string, cluster?: string): IWatchedGroup {
    const clusters = Object.keys(this.config.clusters);
    const found = this.watched.get(`${cluster ?? (clusters.length === 1 ? clusters[0] : '')}/${match}`);
    if (found) return found;
    const fix = `Give a rule's exact match, and its cluster (${alternatives(clusters)}).`;
    throw new Error(`${this.node.path} has no rule for ${show(match)}${cluster ? ` on ${cluster}` : ''}. ${fix}`);
  }

  /** The topic of one of the `channels`. */
  channelTopic(channel: string): ITopic {
    const channels = Object.keys(this.config.channels);
    if (channels.includes(channel)) return this.installation.topics.get(channelTopicId(channel));
    throw new Error(`${this.node.path} has no channel ${show(channel)}. Give ${alternatives(channels)}.`);
  }

  private parse(groups: readonly unknown[]): Config {
    const config = this.deferrals.parse({ ...this.settings, groups });
    checkRuleCount(config.groups.length);
    checkEmails(config);
    return config;
  }

  private watch(rule: Rule): IWatchedGroup {
    const group = rule.ignore ? new IgnoredGroup(this.node.path, rule.match) : this.installation.watch(rule);
    this.watched.set(rule.id, group);
    return group;
  }

  private finish(): void {
    if (this.finished) return;
    this.finished = true;
    const config = this.parse(this.rules);
    this.installation.finish(config, JSON.stringify({ ...this.settings, groups: this.rules }));
    checkNeighbours(this, config);
    for (const { path, message } of warnings(config)) {
      // Those are about topics with no subscriber, which the app may well add by other means.
      if (path[0] === 'channels' || path[0] === 'watchdog') continue;
      const warning = describeProblem({ path: propPath(path), message });
      Annotations.of(this).addWarningV2(`lagwarden:${path.at(-1)}`, templateText(warning));
    }
  }

  /** Tells what is wrong with the configuration in the words of the props. `rule` replaces `groups[n]`. */
  private naming<T>(attempt: () => T, rule?: string): T {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const problems = error.problems.map(({ path, message }) => ({ path: propPath(path), message }));
      const lines = problems.map((problem) => describeProblem(problem));
      const named = rule ? lines.map((line) => line.replace(/^groups\[\d+\]/, () => rule)) : lines;
      throw new Error(named.map((line) => `${this.node.path}: ${line}`).join('\n'));
    }
  }
}
