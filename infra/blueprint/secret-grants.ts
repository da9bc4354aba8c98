import { arn, type Grant, type Places, policyName } from '../../functions/model/grant';

/** A condition cannot be spread over several policies, as resources can. */
const SECRETS_IN_CONDITION = 12;

/** `secrets` are names or ARNs. */
export function secretGrants(secrets: readonly string[], places: Places, reason: string): Grant[] {
  // Secrets Manager ends each ARN with six characters of its own, and takes an ARN with or without them.
  const arns = [...new Set(secrets.map(policyName))]
    .sort()
    .map((secret) =>
      secret.startsWith('arn:')
        ? [secret, `${secret}-??????`]
        : [arn(places, 'secretsmanager', `secret:${secret}-??????`)],
    );
  const batches = Array.from({ length: Math.ceil(arns.length / SECRETS_IN_CONDITION) }, (_, index) =>
    arns.slice(index * SECRETS_IN_CONDITION, (index + 1) * SECRETS_IN_CONDITION).flat(),
  );
  return batches.flatMap((resources): Grant[] => [
    { actions: ['secretsmanager:GetSecretValue'], resources, reason },
    {
      actions: ['kms:Decrypt'],
      resources: [`arn:${places.partition}:kms:*:*:key/*`],
      conditions: {
        StringLike: {
          'kms:ViaService': 'secretsmanager.*.amazonaws.com',
          'kms:EncryptionContext:SecretARN': resources,
        },
      },
      reason: 'decrypt that secret, if it has a key of your own',
      wildcard: "The secret's key is not known. The conditions allow it only through Secrets Manager, for that secret.",
    },
  ]);
}
