// The headers that let a remote write in. No message here quotes a secret's value.

import type { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SignatureV4 } from '@smithy/signature-v4';
import { readSecret } from '../../aws/secrets';
import { type PrometheusConfig, workspaceIn } from '../../model/prometheus';

type Headers = Record<string, string>;

export interface Login {
  sign(headers: Headers, body: Uint8Array): Promise<Headers>;
  /** What must be taken out of the receiver's words, which may repeat the request. */
  readonly hidden: readonly string[];
}

/** Call it in each round, so that a rotated secret is in use within a sample. `aws` also lends its credentials. */
export async function loginFor(
  { url, auth }: PrometheusConfig,
  aws: SecretsManagerClient,
  signal: AbortSignal,
): Promise<Login> {
  if (!auth) return { sign: async (headers) => headers, hidden: [] };
  if (auth === 'sigv4') return sigV4(url, aws.config);
  const [scheme, credentials, ...hidden] = authorizationIn(await readSecret(aws, auth.secret, undefined, signal));
  if (!credentials) {
    throw new Error(`The secret ${auth.secret} must be JSON with username and password, JSON with token, or one token`);
  }
  const authorization = `${scheme} ${credentials}`;
  return { sign: async (headers) => ({ ...headers, authorization }), hidden: [credentials, ...hidden] };
}

/** The scheme, the credentials, and what else is secret. Empty if the text is no login. */
function authorizationIn(secret: string): string[] {
  const text = secret.trim();
  const { username, password, token } = text.startsWith('{') ? fieldsIn(text) : { token: text };
  // Grafana Cloud's user name is a number.
  if (['string', 'number'].includes(typeof username) && typeof password === 'string') {
    return ['Basic', Buffer.from(`${username}:${password}`).toString('base64'), password];
  }
  const bearer = typeof token === 'string' ? /^(?:Bearer +)?([!-~]+)$/i.exec(token.trim())?.[1] : undefined;
  return bearer ? ['Bearer', bearer] : [];
}

function fieldsIn(json: string): Partial<Record<'username' | 'password' | 'token', unknown>> {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own message would quote the secret.
    return {};
  }
}

async function sigV4(url: string, config: SecretsManagerClient['config']): Promise<Login> {
  const credentials = await config.credentials();
  const region = workspaceIn(url).region ?? config.region;
  const signer = new SignatureV4({ service: 'aps', region, credentials, sha256: config.sha256 });
  const { protocol, host, hostname, pathname: path, searchParams } = new URL(url);
  const request = { method: 'POST', protocol, hostname, path, query: Object.fromEntries(searchParams) };
  return {
    sign: async (headers, body) => (await signer.sign({ ...request, headers: { ...headers, host }, body })).headers,
    // AWS answers a wrong signature with the request that it expected, token included.
    hidden: credentials.sessionToken ? [credentials.sessionToken] : [],
  };
}
