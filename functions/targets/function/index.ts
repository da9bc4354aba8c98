import type { TargetOf } from '../../model/config';
import type { TargetKind } from '../kind';

export const ownFunction: TargetKind<TargetOf<'function'>> = {
  doc: 'Consumers that run anywhere else.',
  invokes: true,
  settings: ({ id, required }) => ({
    arn: required(id.functionArn, 'Your own Lambda function, which carries out each step.'),
    workload: required(id.anyText, 'Tells your function which consumers are meant.'),
  }),
  key: ({ arn, workload }) => `${arn}/${workload}`,
  grants: ({ arn }) => ({
    tasks: [{ actions: ['lambda:InvokeFunction'], resources: [arn], reason: 'hand steps to these functions' }],
  }),
};
