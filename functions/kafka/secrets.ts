// Turns a cluster's configuration into a Connection. No message here quotes a secret's value.

import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { awsClient } from '../aws/client';
import { fieldsOf, readSecret, type Secrets } from '../aws/secrets';
import type { AuthConfig, ClusterConfig } from '../model/config';
import type { Connection, Sasl, Tls } from './connection';

type SaslAuth = Extract<AuthConfig, { type: 'plain' | 'scram' | 'oauth' }>;

/**
 * During a rotation the brokers may be ahead of the current version or behind it: MSK takes up to ten minutes to learn
 * a new password. And the rotation may have ended since we read it.
 */
const ROTATION_STAGES = ['AWSCURRENT', 'AWSPENDING', 'AWSPREVIOUS'];

let shared: Secrets | undefined;
function sharedClient(): Secrets {
  shared ??= awsClient(SecretsManagerClient);
  return shared;
}

/** Call it in each invocation: it keeps nothing, so a rotated secret is in use within a sample. */
export async function connectionFor(cluster: ClusterConfig, secrets: Secrets = sharedClient()): Promise<Connection> {
  const [tls, login] = await Promise.all([tlsFor(cluster, secrets), loginFor(cluster.auth, secrets)]);
  return { name: cluster.name, bootstrap: cluster.bootstrap, tls, ...login };
}

async function tlsFor({ tls, auth }: ClusterConfig, secrets: Secrets): Promise<Tls | undefined> {
  if (!tls) return undefined;
  const ca = tls.caSecret === undefined ? undefined : await readSecret(secrets, tls.caSecret);
  if (ca !== undefined && !ca.includes('-----BEGIN CERTIFICATE-----')) {
    throw new Error(`The secret ${tls.caSecret} must hold the CA's certificates as PEM text`);
  }
  if (auth?.type !== 'mtls') return { ca };
  const text = await readSecret(secrets, auth.secret);
  const { certificate, privateKey, privateKeyPassword } = fieldsOf(auth.secret, text, ['certificate', 'privateKey']);
  return { ca, cert: certificate, key: privateKey, passphrase: privateKeyPassword };
}

async function loginFor(
  auth: AuthConfig | undefined,
  secrets: Secrets,
): Promise<Pick<Connection, 'sasl' | 'fallbacks'>> {
  if (!auth || auth.type === 'mtls') return {};
  if (auth.type === 'iam') return { sasl: { mechanism: 'aws-msk-iam', region: auth.clusterArn.split(':')[3] ?? '' } };

  const current = await readSecret(secrets, auth.secret);
  const fallbacks = async (signal: AbortSignal): Promise<Sasl[]> => {
    const other = async (stage: string): Promise<Sasl[]> => {
      const text = await readSecret(secrets, auth.secret, stage, signal);
      return text === current ? [] : [saslFrom(auth, text)];
    };
    // Most of the time these stages do not exist.
    return (await Promise.all(ROTATION_STAGES.map((stage) => other(stage).catch(() => [])))).flat();
  };
  return { sasl: saslFrom(auth, current), fallbacks };
}

function saslFrom(auth: SaslAuth, text: string): Sasl {
  if (auth.type === 'oauth') {
    const { clientId, clientSecret } = fieldsOf(auth.secret, text, ['clientId', 'clientSecret']);
    const { tokenEndpoint, scope, extensions } = auth;
    return { mechanism: 'oauthbearer', tokenEndpoint, clientId, clientSecret, scope, extensions };
  }
  const { username, password } = fieldsOf(auth.secret, text, ['username', 'password']);
  return { mechanism: auth.type === 'plain' ? 'plain' : `scram-${auth.mechanism}`, username, password };
}
