// Limits that keep any file quick to check.

import { UsageError } from '../../../common/terminal/errors';

export const MAX_BYTES = 2 ** 20;

const LIMITS = {
  keys: 20_000,
  documents: 500,
  'characters in one key': 1000,
  consumers: 100,
  profiles: 20,
  'keys that have no known effect': 100,
  'sets of variables': 200,
};

export function checkLimit(file: string, what: keyof typeof LIMITS, count: number): void {
  if (count > LIMITS[what]) throw new UsageError(`${file} has more than the limit of ${LIMITS[what]} ${what}.`);
}
