// Checks EKS tokens for the API server, after the documentation of aws-iam-authenticator. The real one sends the signed
// request to STS. This one works the signature out again, from AWS's description of Signature Version 4.

import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { LOOPBACK } from '../ports';

const PREFIX = 'k8s-aws-v1.';

export interface AccessEntry {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly groups: readonly string[];
}

export async function startEksAuthenticator(
  cluster: string,
  entries: readonly AccessEntry[],
): Promise<{ url: string; stop(): void }> {
  const server = createServer(async (request, response) => {
    const review = (await json(request)) as { spec: { token: string } };
    const entry = entries.find((each) => isSignedBy(each, review.spec.token, cluster));
    const status = { authenticated: !!entry, user: { username: entry?.accessKeyId, groups: entry?.groups } };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ...review, status }));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}

function isSignedBy({ accessKeyId, secretAccessKey }: AccessEntry, token: string, cluster: string): boolean {
  if (!token.startsWith(PREFIX)) return false;
  const { host, searchParams } = new URL(Buffer.from(token.slice(PREFIX.length), 'base64url').toString());
  const { 'X-Amz-Signature': signature, ...query } = Object.fromEntries(searchParams);
  const [key, ...scope] = String(query['X-Amz-Credential']).split('/');
  if (key !== accessKeyId || query.Action !== 'GetCallerIdentity' || host !== `sts.${scope[1]}.amazonaws.com`)
    return false;
  const sha256 = (content: string): string => createHash('sha256').update(content).digest('hex');
  const sorted = Object.keys(query)
    .sort()
    .map((name) => `${name}=${encodeURIComponent(String(query[name]))}`);
  const headers = `host:${host}\nx-k8s-aws-id:${cluster}\n`;
  const canonical = ['GET', '/', sorted.join('&'), headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const toSign = ['AWS4-HMAC-SHA256', query['X-Amz-Date'], scope.join('/'), sha256(canonical)].join('\n');
  const signed = [...scope, toSign].reduce<Buffer>(
    (secret, part) => createHmac('sha256', secret).update(part).digest(),
    Buffer.from(`AWS4${secretAccessKey}`),
  );
  return signed.toString('hex') === signature;
}
