// Finds a cluster's API server, and the token for it.

import { DescribeClusterCommand, type EKSClient } from '@aws-sdk/client-eks';
import { SignatureV4 } from '@smithy/signature-v4';
import { fieldsOf, readSecret, type Secrets } from '../../aws/secrets';
import type { KubernetesConnection } from '../../model/kubernetes';
import { Refusal } from '../../model/refusal';

export interface Login {
  readonly server: string;
  /** PEM. Without it, the public CAs are trusted. */
  readonly ca?: string;
  readonly token: string;
}

export interface LoginClients {
  readonly eks: Pick<EKSClient, 'send' | 'config'>;
  readonly secrets: Secrets;
}

const PEM = '-----BEGIN CERTIFICATE-----';

export async function logIn(connection: KubernetesConnection, clients: LoginClients): Promise<Login> {
  const { eks, secret = '' } = connection;
  if (eks) {
    const { server = '', certificateAuthority } = connection.server ? connection : await describe(eks, clients.eks);
    return { server, ca: pemOf(certificateAuthority), token: await eksToken(eks, clients.eks.config) };
  }
  const { token, ca = connection.certificateAuthority } = fieldsOf(secret, await readSecret(clients.secrets, secret), [
    'token',
  ]);
  if (ca && !pemOf(String(ca))?.includes(PEM)) {
    throw new Error(`The ca in the secret ${secret} must be the CA's certificates, as PEM or as that in base64`);
  }
  return { server: connection.server ?? '', ca: pemOf(ca), token: token.trim() };
}

function pemOf(certificates: string | undefined): string | undefined {
  if (!certificates) return undefined;
  return certificates.includes(PEM) ? certificates : Buffer.from(certificates, 'base64').toString();
}

async function describe(name: string, eks: LoginClients['eks']): Promise<KubernetesConnection> {
  const { cluster } = await eks.send(new DescribeClusterCommand({ name })).catch((error: Error) => {
    if (error.name !== 'ResourceNotFoundException') throw error;
    throw new Refusal('target-missing', `There is no EKS cluster ${name} in this account and Region.`);
  });
  if (!cluster?.endpoint) throw new Error(`The EKS cluster ${name} has no endpoint. It is ${cluster?.status}.`);
  return { server: cluster.endpoint, certificateAuthority: cluster.certificateAuthority?.data };
}

/** A signed request to STS, which the cluster sends to learn who signed it. It lasts 15 minutes, whatever it says. */
async function eksToken(cluster: string, { credentials, sha256, ...config }: EKSClient['config']): Promise<string> {
  const region = await config.region();
  const hostname = `sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  const { query = {} } = await new SignatureV4({ service: 'sts', region, credentials, sha256 }).presign(
    {
      ...{ method: 'GET', protocol: 'https:', hostname, path: '/' },
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': cluster },
    },
    { expiresIn: 60 },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>)}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}
