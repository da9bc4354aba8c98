import { answerTo } from '../../cli/common/traces/answer';
import { parseConfig } from '../../functions/config/parse';
import { DryRun, type DryRunStep } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';

/** `replay --json` without its process: the same line in, and the same line out. */
export function product(config) {
  const run = new DryRun(parseConfig(config));
  let step: DryRunStep;
  return {
    /** What `status` would show of a group after the last line. */
    statusOf: (id) => step.status.groups.find(({ group }) => group === id),
    decide(sample) {
      const { snapshot, services } = parseTraceLine(JSON.stringify(sample));
      step = run.step(snapshot, services);
      const answer = answerTo(step);
      return JSON.parse(JSON.stringify(answer, (_, value) => (typeof value === 'bigint' ? Number(value) : value)));
    },
  };
}
