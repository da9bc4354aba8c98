import type { TargetOf } from '../../model/config';
import { arn } from '../../model/grant';
import type { TargetKind } from '../kind';

export const eventSourceMapping: TargetKind<TargetOf<'eventSourceMapping'>> = {
  doc: "A Lambda function's Kafka event source.",
  settings: ({ id, required }) => ({ uuid: required(id.uuid, "The event source mapping's UUID.") }),
  key: ({ uuid }) => uuid,
  grants({ uuid }, places) {
    const resources = [arn(places, 'lambda', `event-source-mapping:${uuid}`)];
    const reason = 'resize, disable and enable these event source mappings';
    return {
      read: [{ actions: ['lambda:GetEventSourceMapping'], resources, reason: "read the event source mappings' state" }],
      tasks: [{ actions: ['lambda:UpdateEventSourceMapping'], resources, reason }],
    };
  },
};
