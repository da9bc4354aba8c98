// The remediator's dependencies, in AWS.

import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SSMClient } from '@aws-sdk/client-ssm';
import { awsClient, type ClientOptions } from '../aws/client';
import { ssmParameters } from '../aws/parameters';
import { openTarget, targetClients } from '../targets/drivers';
import type { Dependencies } from './dependencies';

export function awsDependencies(options?: ClientOptions): Omit<Dependencies, 'table' | 'kafka' | 'deadline' | 'warn'> {
  const clients = targetClients(options);
  return {
    parameters: ssmParameters(awsClient(SSMClient, options)),
    target: (config) => openTarget(config, clients),
    now: Date.now,
    sleep,
    newId: () => randomBytes(6).toString('hex'),
  };
}
