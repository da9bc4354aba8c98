// Secrets Manager. No message here quotes a secret's value.

import { GetSecretValueCommand, type SecretsManagerClient } from '@aws-sdk/client-secrets-manager';

export type Secrets = Pick<SecretsManagerClient, 'send'>;

export async function readSecret(
  secrets: Secrets,
  id: string,
  stage?: string,
  abortSignal?: AbortSignal,
): Promise<string> {
  const { SecretString } = await secrets
    .send(new GetSecretValueCommand({ SecretId: id, VersionStage: stage }), { abortSignal })
    .catch((cause: Error) => {
      throw new Error(`The secret ${id} could not be read: ${cause.message}`, { cause });
    });
  if (SecretString === undefined) throw new Error(`The secret ${id} is binary. Store it as text`);
  return SecretString;
}

export function fieldsOf<Key extends string>(
  id: string,
  text: string,
  required: readonly Key[],
): Record<Key, string> & Partial<Record<string, string>> {
  const wanted = `The secret ${id} must be JSON with the text fields ${required.join(' and ')}`;
  let fields: Record<Key, string> | null;
  try {
    fields = JSON.parse(text);
  } catch {
    // The parser's own message would quote the secret.
    throw new Error(`${wanted}, and is not JSON`);
  }
  const missing = required.find((key) => typeof fields?.[key] !== 'string');
  if (!fields || missing) throw new Error(`${wanted}, and has no text for ${missing}`);
  return fields;
}
