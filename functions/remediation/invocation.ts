// Tells the kinds of invocation apart.

import type { ManualResponse, RestoreResponse } from '../model/payloads';
import { answer } from './manual';
import { reconcile } from './reconcile-loop';
import type { ReconcileDependencies } from './reconcile-pass';
import { hintsIn, InvalidPayload, readRestoreRequest } from './requests';
import { restore } from './restore';

export async function remediate(
  reconciler: ReconcileDependencies,
  payload: unknown,
): Promise<ManualResponse | RestoreResponse | undefined> {
  const keys: { Records?: unknown; tick?: unknown; restore?: unknown } = Object(payload);
  if (Array.isArray(keys.Records) || keys.tick === true) {
    const failures = await reconcile(reconciler, hintsIn(Array.isArray(keys.Records) ? keys.Records : []));
    if (failures.length > 0) throw new Error(failures.join('\n'));
    return undefined;
  }
  try {
    if (keys.restore === undefined) return await answer(reconciler.deps, payload);
    const request = readRestoreRequest(payload);
    return await restore(reconciler.deps, { ...request.restore, requestedBy: request.requestedBy ?? 'manual invoke' });
  } catch (error) {
    // Thrown, a typing mistake would count as the remediator failing, and the watchdog would page.
    if (error instanceof InvalidPayload)
      return { status: 'invalid', reason: 'invalid-payload', sentence: error.message };
    throw error;
  }
}
