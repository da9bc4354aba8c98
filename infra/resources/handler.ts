import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { type IRole, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, Code, Function as Lambda, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { Config } from '../../functions/model/config';
import { type FunctionKind, functionName } from '../../functions/model/deployment';
import { FUNCTIONS } from '../blueprint/blueprint';
import { IN_VPC, logGroupName } from '../blueprint/roles';
import type { Network } from './network';

export interface HandlerProps {
  readonly kind: FunctionKind;
  readonly config: Config;
  readonly folder: string;
  readonly tableName: string;
  readonly network?: Network;
}

/** One of Lagwarden's functions, with its log and a role that starts with no permissions. */
export class Handler extends Construct {
  readonly role: IRole;
  readonly function: Lambda;

  constructor(scope: Construct, id: string, { kind, config, folder, tableName, network }: HandlerProps) {
    super(scope, id);
    const { purpose, memoryMb, timeoutSeconds } = FUNCTIONS[kind];
    this.role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    this.function = new Lambda(this, 'Function', {
      functionName: functionName(config.name, kind),
      description: `Lagwarden: ${purpose}`,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: Code.fromAsset(folder),
      handler: 'index.handler',
      memorySize: memoryMb,
      timeout: Duration.seconds(timeoutSeconds),
      environment: { LAGWARDEN_TABLE: tableName },
      role: this.role,
      // What was decided and done is in the table, which is kept. A log that stayed would block the name's next use.
      logGroup: new LogGroup(this, 'Log', {
        logGroupName: logGroupName(config, kind),
        retention: config.logRetentionDays,
        removalPolicy: RemovalPolicy.DESTROY,
      }),
      // The next minute brings a fresh event, which is better than a late one.
      ...(IN_VPC.includes(kind) && { ...network, retryAttempts: 0, maxEventAge: Duration.minutes(1) }),
    });
    Validations.of(this.function).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'Node.js 24 is a long-term release, and the one on which the bundles are tested.',
    });
  }
}
