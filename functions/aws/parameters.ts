// The SSM parameters through which `boost` and `degrade` speak to consumers.

import { GetParameterCommand, PutParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { Refusal } from '../model/refusal';

export interface Parameters {
  /** Undefined when there is no such parameter. */
  get(name: string): Promise<string | undefined>;
  put(name: string, value: string): Promise<void>;
}

export function ssmParameters(ssm: Pick<SSMClient, 'send'>): Parameters {
  return {
    async get(name) {
      try {
        const { Parameter } = await ssm.send(new GetParameterCommand({ Name: name }));
        if (Parameter?.Type !== 'SecureString') return Parameter?.Value;
      } catch (error) {
        if ((error as Error).name === 'ParameterNotFound') return undefined;
        throw error;
      }
      throw new Refusal(
        'parameter-secret',
        `The parameter ${name} is a SecureString, whose old value would have to be kept in the clear. Use a String.`,
      );
    },
    // A parameter that is overwritten keeps its type.
    async put(name, value) {
      await ssm.send(new PutParameterCommand({ Name: name, Value: value, Overwrite: true }));
    },
  };
}
