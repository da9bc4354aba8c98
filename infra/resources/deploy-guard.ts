// The three custom resources of functions/deploy/guard.ts, and the function behind them.

import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { CustomResource, Duration } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { StepProperties } from '../../functions/deploy/step';
import type { Config } from '../../functions/model/config';
import type { Deployment } from '../../functions/model/deployment';
import { FUNCTIONS } from '../blueprint/blueprint';
import { guardFolder, releaseHash } from './bundles';
import { Handler } from './handler';

export interface DeployGuardProps {
  readonly config: Config;
  /** The configuration as JSON, and the tokens for what it defers. */
  readonly rules: string;
  readonly values: readonly string[];
  readonly stack: Omit<Deployment, 'config'>;
}

export class DeployGuard extends Construct {
  readonly role: IRole;
  /** The remediator's policies wait for this. */
  readonly beforeUpdate: CustomResource;
  /** It waits for the functions, and the schedules wait for it. */
  readonly rules: CustomResource;
  /** It waits for everything, so a delete that it refuses has removed nothing. */
  readonly beforeDelete: CustomResource;

  constructor(scope: Construct, id: string, { config, rules, values, stack }: DeployGuardProps) {
    super(scope, id);
    const folder = guardFolder(rules);
    const handler = new Handler(this, 'Handler', { kind: 'deploy-guard', config, folder, tableName: stack.tableName });
    // The CDK has copied it by now, unless the app has staging turned off.
    if (!this.node.tryGetContext('aws:cdk:disable-asset-staging')) rmSync(folder, { recursive: true });
    const step = (properties: StepProperties): CustomResource =>
      new CustomResource(this, properties.Step, {
        resourceType: `Custom::Lagwarden${properties.Step}`,
        serviceToken: handler.function.functionArn,
        serviceTimeout: Duration.seconds(FUNCTIONS['deploy-guard'].timeoutSeconds),
        properties,
      });
    const RulesHash = createHash('sha256').update(rules).update(releaseHash()).digest('hex');
    const asset = { RulesHash, Values: values };
    this.role = handler.role;
    this.beforeUpdate = step({ Step: 'BeforeUpdate', ...asset });
    this.rules = step({ Step: 'Rules', ...asset, Stack: stack });
    this.beforeDelete = step({ Step: 'BeforeDelete' });
  }
}
