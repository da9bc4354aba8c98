import { appendFileSync, openSync } from 'node:fs';
import type { Snapshot } from '../../../functions/model/snapshot';
import { formatTraceLine } from '../../../functions/store/trace';
import { UsageError } from '../../common/terminal/errors';

/** The file is made at the first snapshot, so that a mistyped broker leaves nothing in the way of the next try. */
export function traceRecorder(path: string): (snapshot: Snapshot) => void {
  let file: number | undefined;
  return (snapshot) => {
    file ??= create(path);
    appendFileSync(file, `${formatTraceLine(snapshot)}\n`);
  };
}

function create(path: string): number {
  try {
    return openSync(path, 'wx');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const why = code === 'EEXIST' ? 'it exists already. Name a new file' : message;
    throw new UsageError(`Cannot record to ${path}: ${why}.`);
  }
}
