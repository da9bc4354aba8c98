// Requests to API servers. The official client would triple the bundles, and does not load on Node 20.

import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { EKSClient } from '@aws-sdk/client-eks';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { awsClient, type ClientOptions } from '../../aws/client';
import type { KubernetesConnection } from '../../model/kubernetes';
import { MINUTE, SECOND } from '../../model/time';
import { type Login, type LoginClients, logIn } from './login';

const REQUEST_MS = 5 * SECOND;
/** A third of an EKS token's life. A token that the server turns down is dropped at once. */
const LOGIN_MS = 5 * MINUTE;
/** For how long a server that answered nothing is not asked, so that its targets do not each wait for it in turn. */
const SILENCE_MS = 5 * SECOND;
const MAX_QUOTED_LETTERS = 400;

export interface ApiRequest {
  readonly connection: KubernetesConnection;
  readonly method: 'GET' | 'PATCH' | 'POST';
  readonly path: string;
  /** Of a PATCH, a JSON merge patch. */
  readonly body?: object;
  /** By default, five seconds from now. */
  readonly deadline?: number;
}

/** The server answered, and not with success. */
export class ApiError extends Error {
  override readonly name = 'KubernetesError';

  constructor(
    readonly status: number,
    /** That of Kubernetes's own `Status`. A proxy's answer has none, nor has that for an API that is not installed. */
    readonly reason: string | undefined,
    readonly detail: string,
  ) {
    super(`Kubernetes answered ${status}: ${detail}`);
  }
}

/** A request that timed out may still have been carried out. */
export class ApiUnreachable extends Error {
  override readonly name = 'KubernetesUnreachable';
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

interface Server {
  login?: { readonly value: Promise<Login>; readonly until: number };
  answeredAt: number;
  silence?: { readonly error: Error; readonly until: number };
}

/** Keep the client: it holds its logins and its connections. */
export function kubernetesClient(options?: ClientOptions): KubernetesClient {
  return new KubernetesClient({
    eks: awsClient(EKSClient, options),
    secrets: awsClient(SecretsManagerClient, options),
  });
}

export class KubernetesClient {
  private readonly servers = new Map<string, Server>();
  private readonly agent = new Agent({ keepAlive: true });

  constructor(private readonly clients: LoginClients) {}

  async send<Reply>(request: ApiRequest): Promise<Reply> {
    const [server, startedAt] = [this.serverOf(request.connection), Date.now()];
    if (server.silence && startedAt < server.silence.until) throw server.silence.error;
    const { deadline = startedAt + REQUEST_MS, connection } = request;
    const name = `The API server of ${connection.eks ?? connection.server}`;
    const late = new ApiUnreachable(`${name} did not answer in time.`);
    if (deadline <= startedAt) throw late;
    const signal = AbortSignal.timeout(Math.ceil(deadline - startedAt));
    try {
      const aborted = once(signal, 'abort').then(() => Promise.reject(late));
      const login = await Promise.race([this.login(server, connection), aborted]);
      const { status, body } = await this.exchange(login, request, signal).catch((cause: Error) => {
        throw signal.aborted ? late : new ApiUnreachable(`${name} could not be reached (${cause.message}).`);
      });
      server.answeredAt = Date.now();
      return replyOf(status, body);
    } catch (error) {
      const silent = server.answeredAt < startedAt;
      if (error === late && silent && !request.deadline)
        server.silence = { error: late, until: Date.now() + SILENCE_MS };
      if (hasStatus(error, 401) || (error !== late && !(error instanceof ApiError))) server.login = undefined;
      throw error;
    }
  }

  private serverOf(connection: KubernetesConnection): Server {
    const key = JSON.stringify(connection);
    const server = this.servers.get(key) ?? { answeredAt: 0 };
    this.servers.set(key, server);
    return server;
  }

  private login(server: Server, connection: KubernetesConnection): Promise<Login> {
    if (!server.login || server.login.until < Date.now()) {
      server.login = { value: logIn(connection, this.clients), until: Date.now() + LOGIN_MS };
    }
    return server.login.value;
  }

  private async exchange(
    login: Login,
    request: ApiRequest,
    signal: AbortSignal,
  ): Promise<{ status: number; body: string }> {
    const { method, path, body } = request;
    const outgoing = httpsRequest(`${login.server}${path}`, {
      ...{ method, signal, agent: this.agent, ca: login.ca },
      // Spelt out, so that no environment variable can turn it off.
      rejectUnauthorized: true,
      headers: {
        accept: 'application/json',
        authorization: `Bearer ${login.token}`,
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
        // It also names the manager of the fields that are set.
        'user-agent': 'lagwarden',
      },
    });
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        outgoing.on('response', resolve).on('error', reject);
        outgoing.end(body && JSON.stringify(body));
      });
      return { status: response.statusCode ?? 0, body: await text(response) };
    } catch (error) {
      // The server may have closed an idle connection while Lambda had this process frozen.
      if (outgoing.reusedSocket && method === 'GET' && !signal.aborted) return this.exchange(login, request, signal);
      throw error;
    }
  }
}

function replyOf<Reply>(status: number, body: string): Reply {
  let json: { kind?: string; reason?: string; message?: string } | undefined;
  try {
    json = JSON.parse(body);
  } catch {
    // Then it is quoted as it is.
  }
  if (status < 300 && json?.kind) return json as Reply;
  const { reason, message = body } = json?.kind === 'Status' ? json : {};
  throw new ApiError(status, reason, message.trim().slice(0, MAX_QUOTED_LETTERS));
}
