// One attempt to post a page, and what came of it. No outcome quotes the secret, whatever the server answers.

import { clip } from '../../wording/clipping';
import { printable } from '../../wording/quoting';
import type { Page } from '../page';
import { credentialIn, type Request, type Service } from './services';

export const POST_TIMEOUT_MS = 10_000;
const MAX_QUOTED = 300;
/** Shorter parts of a URL, such as `services`, are not what keeps it secret. */
const SECRET_PARTS = /[A-Za-z\d]{9,}/g;

export type Outcome =
  | { readonly result: 'sent'; readonly more: boolean }
  | { readonly result: 'refused'; readonly error: string }
  | { readonly result: 'failed'; readonly error: string; readonly retryAfterMs?: number };

export interface PostDependencies {
  readSecret(id: string): Promise<string>;
  now(): number;
}

/** The secret is read each time, so a new value is in use at the next attempt. */
export async function credentialOf(deps: Pick<PostDependencies, 'readSecret'>, service: Service): Promise<string> {
  return credentialIn(await deps.readSecret(service.secret), service);
}

/** Posts the request after those `done`, since a close may need several. It does not start after `lastStart`. */
export async function postPage(
  deps: PostDependencies,
  service: Service,
  page: Page,
  lastStart: number,
  done = 0,
): Promise<Outcome> {
  let credential: string;
  try {
    credential = await credentialOf(deps, service);
  } catch (error) {
    return { result: 'failed', error: (error as Error).message };
  }
  if (deps.now() > lastStart) return { result: 'failed', error: 'The notifier ran out of time' };
  const [request, ...later] = service.requests(page, credential).slice(done);
  const failure = request && (await post(service, request, credential, deps.now));
  return failure ?? { result: 'sent', more: later.length > 0 };
}

/** Undefined when the service took it. */
async function post(
  service: Service,
  { url, body }: Request,
  credential: string,
  now: () => number,
): Promise<Outcome | undefined> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'lagwarden' },
      body: JSON.stringify(body),
      // Following one would hand the key to another host, or turn the POST into a GET that seems to succeed.
      redirect: 'manual',
      signal: AbortSignal.timeout(POST_TIMEOUT_MS),
    });
    text = await response.text();
  } catch (error) {
    // Only the code: a message of `fetch` can quote the URL.
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return { result: 'failed', error: `${service.name} did not answer (${cause?.code ?? name})` };
  }
  const { status, headers } = response;
  if (service.accepted(status, text)) return undefined;
  const words = status >= 300 && status < 400 ? 'a redirect, which is not followed' : quoted(text, credential);
  const error = `${service.name} answered ${status}${words && `: ${words}`}`;
  if (status < 500 && status !== 429 && status !== 408) return { result: 'refused', error };
  return { result: 'failed', error, retryAfterMs: retryAfterMs(headers.get('retry-after') ?? '', now()) };
}

function quoted(answer: string, credential: string): string {
  const parts = [credential, ...(credential.match(SECRET_PARTS) ?? [])];
  const safe = parts.reduce((text, part) => text.replaceAll(part, '(secret)'), answer);
  return printable(clip(safe.replace(/\s+/g, ' ').trim(), MAX_QUOTED));
}

/** HTTP allows seconds or a date. */
function retryAfterMs(header: string, now: number): number | undefined {
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return ms > 0 ? ms : undefined;
}
