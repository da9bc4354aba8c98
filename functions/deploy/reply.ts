import { setTimeout as sleep } from 'node:timers/promises';
import type { CloudFormationCustomResourceEventCommon } from 'aws-lambda';

const MAX_REPLY_BYTES = 4096;
const ATTEMPTS = 4;

type Request = Pick<
  CloudFormationCustomResourceEventCommon,
  'ResponseURL' | 'StackId' | 'RequestId' | 'LogicalResourceId'
>;

/** Without a reply the deploy hangs until the resource's timeout, so a failed one is sent again. */
export async function reply(request: Request, failure: Error | undefined): Promise<void> {
  // A buffer is sent with no Content-Type, which is how the URL was signed.
  const body = replyBody(request, failure?.message);
  for (let attempt = 1; ; attempt++) {
    try {
      const { ok, status } = await fetch(request.ResponseURL, {
        method: 'PUT',
        body,
        signal: AbortSignal.timeout(10_000),
      });
      if (ok) return;
      throw new Error(`CloudFormation refused the reply with status ${status}.`);
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      await sleep(100 * 3 ** attempt);
    }
  }
}

function replyBody(request: Request, reason: string | undefined): Buffer<ArrayBuffer> {
  const { StackId, RequestId, LogicalResourceId } = request;
  const body = Buffer.from(
    JSON.stringify({
      Status: reason === undefined ? 'SUCCESS' : 'FAILED',
      Reason: reason,
      // It never changes: a new one would make CloudFormation delete the old.
      PhysicalResourceId: LogicalResourceId,
      StackId,
      RequestId,
      LogicalResourceId,
    }),
  );
  if (reason === undefined || body.length <= MAX_REPLY_BYTES) return body;
  return replyBody(request, `${reason.slice(0, reason.length * 0.75)}... (the rest is in the function's log)`);
}
