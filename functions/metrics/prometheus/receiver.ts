// Posts requests to a remote-write receiver, and puts what went wrong into a sentence.

import { setTimeout as sleep } from 'node:timers/promises';
import type { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { PrometheusConfig } from '../../model/prometheus';
import { clip } from '../../wording/clipping';
import { type Login, loginFor } from './login';

const HEADERS = {
  'content-encoding': 'snappy',
  'content-type': 'application/x-protobuf',
  'user-agent': 'lagwarden',
  'x-prometheus-remote-write-version': '0.1.0',
};
const CONCURRENT_REQUESTS = 4;
/** Lambda bills for the wait. */
const REQUEST_TIMEOUT_MS = 10_000;
const RETRY_AFTER_MS = [200, 800];
const MAX_ANSWER_BYTES = 65_536;
const MAX_QUOTED_LETTERS = 400;

export interface Undelivered {
  readonly error: string;
  /** The receiver objects to what this request held, so the others may still pass, and this one never will. */
  readonly rejected?: boolean;
}

/** Never throws. It gives the first failure, unless a later one stopped the sending. */
export type Send = (bodies: Iterator<Uint8Array> & Iterable<Uint8Array>) => Promise<Undelivered | undefined>;

/** All that is sent through the result ends within `timeoutMs` from now. */
export type OpenReceiver = (prometheus: PrometheusConfig, timeoutMs: number) => Send;

export function httpReceiver(aws: SecretsManagerClient): OpenReceiver {
  return (prometheus, timeoutMs) => {
    const signal = AbortSignal.timeout(Math.max(0, Math.round(timeoutMs)));
    let login: Promise<Login> | undefined;
    return async (bodies) => {
      let failure: Undelivered | undefined;
      const post = async (): Promise<void> => {
        for (const body of bodies) {
          login ??= loginFor(prometheus, aws, signal);
          const outcome = await postWithRetries(prometheus.url, body, await login, signal);
          if (!outcome) continue;
          if (!failure || (failure.rejected && !outcome.rejected)) failure = outcome;
          // Leaving the loop closes the generator, which stops the other loops too.
          if (!outcome.rejected) return;
        }
      };
      const ended = await Promise.allSettled(Array.from({ length: CONCURRENT_REQUESTS }, post));
      const thrown = ended.find((each) => each.status === 'rejected');
      return thrown ? { error: thrown.reason.message } : failure;
    };
  };
}

async function postWithRetries(
  url: string,
  body: Uint8Array,
  login: Login,
  signal: AbortSignal,
): Promise<Undelivered | undefined> {
  for (let attempt = 0; ; attempt++) {
    const { retry, ...failure } = (await postOnce(url, body, login, signal)) ?? {};
    if (!('error' in failure)) return undefined;
    const waitMs = RETRY_AFTER_MS[attempt];
    if (!retry || waitMs === undefined || !(await sleep(waitMs, true, { signal }).catch(() => false))) return failure;
  }
}

async function postOnce(
  url: string,
  body: Uint8Array,
  login: Login,
  deadline: AbortSignal,
): Promise<(Undelivered & { retry?: boolean }) | undefined> {
  // Only the host is shown, since some receivers take a key in the path or the query.
  const { host } = new URL(url);
  const headers = await login.sign(HEADERS, body);
  // Node may collect an AbortSignal.timeout that only AbortSignal.any refers to, and it then never fires.
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), REQUEST_TIMEOUT_MS);
  const signal = AbortSignal.any([deadline, request.signal]);
  try {
    // A redirect would take the login elsewhere, or turn the write into a GET that succeeds.
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
    const answer = await beginningOf(response);
    if (response.ok) return undefined;
    const { status } = response;
    const words = clip(withoutSecrets(answer, login.hidden).replace(/\s+/g, ' ').trim(), MAX_QUOTED_LETTERS);
    const error = `${host} answered HTTP ${status}${words && `: ${words}`}`;
    return { error, retry: status >= 500 || status === 429, rejected: [400, 409, 422].includes(status) };
  } catch (error) {
    if (signal.aborted) return { error: `${host} did not answer in time` };
    const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return { error: `${host} could not be reached (${code ?? withoutSecrets(message, login.hidden)})`, retry: true };
  } finally {
    clearTimeout(timer);
  }
}

async function beginningOf({ body }: Response): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body ?? []) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= MAX_ANSWER_BYTES) break;
  }
  return bytes.toString();
}

function withoutSecrets(text: string, secrets: readonly string[]): string {
  return secrets
    .filter(Boolean)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), secret.replaceAll('/', '\\/')])
    .reduce((shown, secret) => shown.replaceAll(secret, '[hidden]'), text);
}
