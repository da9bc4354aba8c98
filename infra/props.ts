// The construct's props. They have the keys and defaults of lagwarden.yaml, and go through the same schema.

import type { Duration } from 'aws-cdk-lib';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Auth } from './auth';
import type { GroupProps } from './group-props';
import type { KubernetesClusterProps } from './kubernetes-props';
import type { PrometheusProps } from './prometheus-props';

export interface LagwardenProps {
  /** The Kafka clusters, by a name of your choosing. */
  readonly clusters: Readonly<Record<string, ClusterProps>>;

  /**
   * Rules for consumer groups. The first that matches a group wins.
   * @default - only those that `addGroup` adds
   */
  readonly groups?: readonly GroupProps[];

  /**
   * Paths or globs, relative to the working directory, of YAML files with `groups` and `channels`. Their rules come first.
   * @default - no files are read
   */
  readonly include?: readonly string[];

  /**
   * Starts the names of the functions, the alarms and the dashboard. It must be unique in the account and Region, and
   * cannot be changed once deployed.
   * @default - a unique name made from the construct's path
   */
  readonly name?: string;

  /**
   * How often offsets are read: 10, 12, 15, 20 or 30 seconds, or whole minutes.
   * @default Duration.minutes(1)
   */
  readonly sampleEvery?: Duration;

  /**
   * Where pages go, by the name that a rule's `notify` gives.
   * @default - one channel, `default`: a new topic that carries text and has no subscriber
   */
  readonly channels?: Readonly<Record<string, ChannelProps>>;

  /**
   * Who hears from CloudWatch that Lagwarden is silent, blind, failing or keeping a service stopped.
   * @default - a new topic, with the default channel's emails
   */
  readonly watchdog?: WatchdogProps;

  /**
   * Kubernetes clusters, by the name that `Target.kubernetes` gives.
   * @default - only the EKS clusters that targets are given as constructs
   */
  readonly kubernetes?: Readonly<Record<string, KubernetesClusterProps>>;

  /**
   * Where the sampler and the remediator run. They must reach the brokers and AWS's APIs from it.
   * @default - they run outside any VPC
   */
  readonly vpc?: IVpc;

  /**
   * Which of the VPC's subnets they run in.
   * @default - the private subnets with egress, or else the isolated ones
   */
  readonly vpcSubnets?: SubnetSelection;

  /**
   * Their security groups.
   * @default - a new one, which allows all outbound traffic
   */
  readonly securityGroups?: readonly ISecurityGroup[];

  /**
   * Where each sample is also sent, by remote write.
   * @default - only CloudWatch gets metrics
   */
  readonly prometheus?: PrometheusProps;

  /**
   * The CloudWatch namespace. Two Lagwardens in one Region that give a cluster the same name each need their own.
   * @default 'Lagwarden'
   */
  readonly metricNamespace?: string;

  /**
   * How long the functions' logs are kept.
   * @default RetentionDays.ONE_MONTH
   */
  readonly logRetention?: RetentionDays;
}

export interface ClusterProps {
  /** Brokers as `host:port`, with commas between. */
  readonly bootstrap: string;

  /**
   * How to log in.
   * @default - no login
   */
  readonly auth?: Auth;

  /**
   * Whether to use TLS.
   * @default - true if there is `auth` or `caSecret`
   */
  readonly tls?: boolean;

  /**
   * Holds a private CA's certificates as PEM.
   * @default - the public CAs that Node.js trusts
   */
  readonly caSecret?: ISecret;

  /**
   * How many sampler invocations share the cluster's groups.
   * @default 1
   */
  readonly shards?: number;

  /**
   * How often this cluster's offsets are read.
   * @default - the Lagwarden's `sampleEvery`
   */
  readonly sampleEvery?: Duration;

  /**
   * How many actions may be under way at once in this cluster.
   * @default 3
   */
  readonly maxConcurrentActions?: number;
}

export interface DestinationProps {
  /**
   * Addresses to subscribe. Each must confirm before it gets anything.
   * @default - nobody is subscribed
   */
  readonly emails?: readonly string[];

  /**
   * A topic of your own.
   * @default - a new, encrypted topic
   */
  readonly topic?: ITopic;
}

export interface WatchdogProps extends DestinationProps {
  /**
   * Channels with `pagerduty` or `slack` that get the watchdog's alarms too.
   * @default - the default channel if it is one, unless `topic` is given
   */
  readonly notify?: readonly string[];
}

export interface PagerDutyProps {
  /** Holds the integration key of an Events API v2 integration. */
  readonly secret: ISecret;

  /**
   * The service region of the PagerDuty account.
   * @default 'us'
   */
  readonly region?: 'us' | 'eu';

  /**
   * Another Events API v2 endpoint, such as a proxy.
   * @default - the region's
   */
  readonly url?: string;
}

export interface SlackProps {
  /** Holds the URL of an incoming webhook. */
  readonly secret: ISecret;
}

export interface ChannelProps extends DestinationProps {
  /**
   * Sends to PagerDuty's Events API v2, from a function outside the VPC.
   * @default - the channel is a topic
   */
  readonly pagerduty?: PagerDutyProps;

  /**
   * Sends to a Slack incoming webhook, from a function outside the VPC.
   * @default - the channel is a topic
   */
  readonly slack?: SlackProps;

  /**
   * Of a topic. `text` is for email, `json` for your own code, `chat` for Amazon Q Developer in Slack or Teams, and `pagerduty` for
   * PagerDuty's CloudWatch integration.
   * @default 'text'
   */
  readonly format?: 'text' | 'json' | 'chat' | 'pagerduty';

  /**
   * Whether it also gets what should wake nobody, such as a routine action that worked. A `pagerduty` channel never does.
   * @default - true, but false for `pagerduty`
   */
  readonly notices?: boolean;

  /**
   * Whether groups that go wrong together get one page.
   * @default - true, but false for `json`
   */
  readonly grouping?: boolean;
}
