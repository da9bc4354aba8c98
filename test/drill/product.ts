import { answerTo } from '../../cli/common/traces/answer';
import { parseConfig } from '../../functions/config/parse';
import { DryRun } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';

/** `replay --json` without its process: the same line in, and the same line out. */
export function product(config) {
  const run = new DryRun(parseConfig(config));
  return {
    decide(sample) {
      const { snapshot, services } = parseTraceLine(JSON.stringify(sample));
      const answer = answerTo(run.step(snapshot, services));
      return JSON.parse(JSON.stringify(answer, (_, value) => (typeof value === 'bigint' ? Number(value) : value)));
    },
  };
}
