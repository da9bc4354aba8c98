import { PublishCommand, type SNSClient } from '@aws-sdk/client-sns';
import type { Message } from './page';

export type Publish = (topicArn: string, message: Message) => Promise<void>;

export function snsPublisher(sns: Pick<SNSClient, 'send'>): Publish {
  return async (topicArn, { subject, body }) => {
    await sns.send(new PublishCommand({ TopicArn: topicArn, Subject: subject, Message: body }));
  };
}
