// CloudWatch needs a grant on a topic and on its key. Without either an alarm fails silently, and the CDK adds neither.

import { Annotations, RemovalPolicy, Stack, Token } from 'aws-cdk-lib';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { type IKey, Key } from 'aws-cdk-lib/aws-kms';
import { type ITopic, Subscription, SubscriptionProtocol, Topic, TopicPolicy } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { ConfigError } from '../../functions/fields/problems';
import type { Config } from '../../functions/model/config';
import { type TopicPlan, topicPlans } from '../blueprint/topics';

const CLOUDWATCH = 'cloudwatch.amazonaws.com';

export interface TopicsProps {
  readonly config: Config;
  /** The user's own topics, by their ids in the blueprint. */
  readonly given: ReadonlyMap<string, ITopic | undefined>;
  readonly reveal: (text: string) => string;
}

export class SnsTopics extends Construct {
  readonly key: IKey;
  private readonly byId = new Map<string, ITopic>();

  constructor(scope: Construct, id: string, { config, given, reveal }: TopicsProps) {
    super(scope, id);
    // Alarms cannot publish to a topic under alias/aws/sns, whose policy cannot be changed.
    this.key = new Key(this, 'Key', {
      description: `Encrypts the topics of Lagwarden ${config.name}`,
      enableKeyRotation: true,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    this.key.addToResourcePolicy(this.cloudWatchMayEncrypt());
    for (const plan of topicPlans(config)) this.add(plan, given.get(plan.id), reveal);
  }

  add(plan: TopicPlan, given: ITopic | undefined, reveal: TopicsProps['reveal']): void {
    const topic = given ?? this.createOrImport(plan.id, plan.existingArn && reveal(plan.existingArn));
    this.byId.set(plan.id, topic);
    for (const [index, email] of plan.emails.map(reveal).entries()) {
      const name = `${plan.id} ${Token.isUnresolved(email) ? index : email}`;
      // A construct's id has `--` for `/`, so two addresses can ask for the same one.
      const unique = this.node.tryFindChild(name) ? `${name} ${index}` : name;
      new Subscription(this, unique, { topic, protocol: SubscriptionProtocol.EMAIL, endpoint: email });
    }
  }

  get(id: string): ITopic {
    return this.byId.get(id) as ITopic;
  }

  /** An alarm that fired before these exist would tell nobody. */
  get policies(): Construct[] {
    return this.node.findAll().filter((each) => each instanceof TopicPolicy);
  }

  /** To be called last, since the user may give their topic a policy after handing it over. */
  letCloudWatchPublish(): void {
    this.get('Alarms').addToResourcePolicy(this.cloudWatchMayPublish(this.get('Alarms')));
    const topic = this.get('Watchdog');
    // A topic with no policy of its own has one that lets the account's alarms in, and adding one would replace that.
    if (topic.node.tryFindChild('Policy')) topic.addToResourcePolicy(this.cloudWatchMayPublish(topic));
    const key = topic.masterKey;
    if (key && 'aliasName' in key && key.aliasName === 'alias/aws/sns') {
      const message = 'is encrypted with alias/aws/sns, so alarms cannot publish to it. Give it a key of your own.';
      throw new ConfigError([{ path: ['watchdog', 'topicArn'], message }]);
    }
    const keyOpen = !key || key === this.key || key.addToResourcePolicy(this.cloudWatchMayEncrypt()).statementAdded;
    if (keyOpen && topic instanceof Topic) return;
    Annotations.of(this).addWarningV2(
      'lagwarden:watchdogTopic',
      `The watchdog's topic or its key is imported, so its policy was not changed. It must let ${CLOUDWATCH} call ` +
        'sns:Publish, and the key, which cannot be alias/aws/sns, kms:Decrypt and kms:GenerateDataKey*.',
    );
  }

  private createOrImport(id: string, existingArn: string | undefined): ITopic {
    if (existingArn) return Topic.fromTopicArn(this, id, existingArn);
    return new Topic(this, id, { masterKey: this.key, enforceSSL: true });
  }

  private cloudWatchMayPublish({ topicArn }: ITopic): PolicyStatement {
    return new PolicyStatement({
      principals: [new ServicePrincipal(CLOUDWATCH)],
      actions: ['sns:Publish'],
      resources: [topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
    });
  }

  private cloudWatchMayEncrypt(): PolicyStatement {
    return new PolicyStatement({
      principals: [new ServicePrincipal(CLOUDWATCH)],
      actions: ['kms:Decrypt', 'kms:GenerateDataKey*'],
      resources: ['*'],
      // SNS does not pass every publisher's source account on to KMS. The topic's policy is what insists on it.
      conditions: { StringEqualsIfExists: { 'aws:SourceAccount': Stack.of(this).account } },
    });
  }
}
