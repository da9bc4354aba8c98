import { Annotations, Aspects, Names, Stack } from 'aws-cdk-lib';
import type { Alarm } from 'aws-cdk-lib/aws-cloudwatch';
import { Connections, type IConnectable } from 'aws-cdk-lib/aws-ec2';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { loadConfigFile } from '../functions/config/file';
import { type Merged, mergeSettings } from '../functions/config/include';
import type { Parsed } from '../functions/config/parse';
import { locatedWarnings } from '../functions/config/warnings';
import { alternatives, ConfigError, describeProblem, type Problem, show } from '../functions/fields/problems';
import type { Config, Rule } from '../functions/model/config';
import { templateText } from '../functions/model/template-syntax';
import { checkRuleCount } from './blueprint/stacks';
import { channelTopicId, checkEmails, topicPlans } from './blueprint/topics';
import { Deferrals } from './deferrals';
import type { GroupProps } from './group-props';
import { IgnoredGroup } from './ignored-group';
import { destination, propPath, settingsOf, topicsOf } from './keys';
import { checkNeighbours } from './neighbours';
import type { ChannelProps, LagwardenProps } from './props';
import { Installation } from './resources/installation';
import { importNetwork, type Network, networkOf } from './resources/network';
import type { IWatchedGroup } from './watched-group';
import { type Input, WrittenConfig } from './written-config';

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
    return new Lagwarden(scope, id, { clusters: {}, [FILE]: loadConfigFile(path).merged } as LagwardenProps);
  }

  /** The default channel's topic. It gets nothing if that channel has `pagerduty` or `slack`. */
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
  private readonly written: WrittenConfig;
  /** With every channel so far. Its rules are not used. */
  private config: Config;
  private readonly network?: Network;
  private readonly installation: Installation;
  private readonly watched = new Map<string, IWatchedGroup>();
  private finished = false;

  constructor(scope: Construct, id: string, props: LagwardenProps) {
    super(scope, id);
    this.deferrals = new Deferrals(Stack.of(this));
    const file = (props as { [FILE]?: Merged })[FILE];
    const name = props.name ?? Names.uniqueResourceName(this, { maxLength: 40 });
    const ofProps = (): Merged =>
      mergeSettings(this.deferrals.write({ groups: [], ...settingsOf(props), name }, []) as object);
    this.written = new WrittenConfig(file ?? this.naming(ofProps));
    const hasRules = this.written.ruleCount > 0;
    const cluster = Object.keys(props.clusters ?? {})[0];
    const input = hasRules ? this.written.whole() : this.written.withOnly({ ...ANY_RULE, cluster });
    this.config = this.naming(() => this.parse(input).config);
    const { vpc } = this.config;
    this.network = this.naming(() => networkOf(this, vpc ? importNetwork(this, vpc) : props));
    const { config, deferrals, network } = this;
    this.installation = new Installation(this, { config, deferrals, network, givenTopics: topicsOf(props) });
    if (hasRules) for (const rule of config.groups) this.watch(rule);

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

  /** For the policy of a channel's secret in another account. */
  get notifierRole(): IRole {
    if (this.installation.notifier) return this.installation.notifier.role;
    throw new Error(`${this.node.path} has no notifier, since no channel has pagerduty or slack.`);
  }

  /**
   * Adds a rule after those so far, or before a glob such as `*` that would hide it. For a list of matches it returns
   * the alarms of the first; `group` gives the others.
   */
  addGroup(props: GroupProps): IWatchedGroup {
    const first = [props?.match].flat()[0];
    return this.naming(
      () => {
        const written = this.deferrals.write(props, ['groups', 0]) as object;
        const rules = this.parse(this.written.withOnly(written)).config.groups;
        const twin = rules.find(({ id }) => this.watched.has(id));
        if (twin) {
          const message = `is ${show(twin.match)}, which already has a rule. Only the first applies: merge the two.`;
          throw new ConfigError([{ path: ['groups', 0, 'match'], message }]);
        }
        checkRuleCount(this.watched.size + rules.length);
        for (const rule of rules) {
          this.written.addRule(written, rule);
          this.watch(rule);
        }
        return this.group(String(first), rules[0]?.cluster);
      },
      `addGroup(${show(first)})`,
    );
  }

  /** Adds a channel, which rules that are added after it can `notify`. `channelTopic` gives its topic. */
  addChannel(name: string, props: ChannelProps = {}): void {
    this.naming(() => {
      if (Object.hasOwn(this.config.channels, name)) {
        const message = 'is already a channel. Give this one another name.';
        throw new ConfigError([{ path: ['channels', name], message }]);
      }
      const channel = { [name]: this.deferrals.write(destination(props), ['channels', name]) };
      const cluster = Object.keys(this.config.clusters)[0];
      this.config = this.parse(this.written.withOnly({ ...ANY_RULE, cluster }, channel)).config;
      this.written.addChannels(channel);
      const plan = topicPlans(this.config).find(({ id }) => id === channelTopicId(name));
      if (plan) this.installation.topics.add(plan, props.topic, this.deferrals.reveal);
    });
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
    const topic = this.installation.topics.get(channelTopicId(channel));
    if (topic) return topic;
    if (channels.includes(channel))
      throw new Error(`${this.node.path}: the channel ${channel} goes to PagerDuty or Slack, and has no topic.`);
    throw new Error(`${this.node.path} has no channel ${show(channel)}. Give ${alternatives(channels)}.`);
  }

  private parse(input: Input): Parsed {
    const parsed = this.deferrals.parse(...input);
    checkRuleCount(parsed.config.groups.length);
    parsed.origins.locating(() => checkEmails(parsed.config));
    return parsed;
  }

  private watch(rule: Rule): IWatchedGroup {
    const group = rule.ignore ? new IgnoredGroup(this.node.path, rule.match) : this.installation.watch(rule);
    this.watched.set(rule.id, group);
    return group;
  }

  private finish(): void {
    if (this.finished) return;
    this.finished = true;
    const input = this.written.whole();
    const parsed = this.parse(input);
    this.installation.finish(parsed.config, JSON.stringify(input[0]));
    checkNeighbours(this, parsed.config);
    for (const problem of locatedWarnings(parsed, this.written.merged)) {
      const { path } = problem;
      // Those are about topics with no subscriber, which the app may well add by other means.
      if (path[0] === 'channels' || path[0] === 'watchdog') continue;
      const warning = describe(problem);
      Annotations.of(this).addWarningV2(
        `lagwarden:${path.findLast((key) => typeof key === 'string')}`,
        templateText(warning),
      );
    }
  }

  /** Tells what is wrong with the configuration in the words of the props. `rule` replaces `groups[n]`. */
  private naming<T>(attempt: () => T, rule?: string): T {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const lines = error.problems.map(describe);
      const named = rule ? lines.map((line) => line.replace(/^groups\[\d+\]/, () => rule)) : lines;
      throw new Error(named.map((line) => `${this.node.path}: ${line}`).join('\n'));
    }
  }
}

function describe(problem: Problem): string {
  return describeProblem(problem.file === undefined ? { ...problem, path: propPath(problem.path) } : problem);
}
