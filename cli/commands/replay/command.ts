import { readConfigFile } from '../../../functions/config/file';
import { median } from '../../../functions/diagnosis/growth';
import type { Config } from '../../../functions/model/config';
import { watchingRules } from '../../../functions/model/matching';
import { DryRun } from '../../../functions/remediation/dry-run';
import { duration } from '../../../functions/wording/figures';
import { Command } from '../../common/terminal/command';
import { UsageError } from '../../common/terminal/errors';
import { configOption } from '../../common/terminal/options';
import { type OutputOptions, print, printJson, warn } from '../../common/terminal/output';
import { answerTo } from '../../common/traces/answer';
import { readTrace } from '../../common/traces/read';
import { Timeline } from '../../common/traces/timeline';

export function replayCommand(): Command {
  return new Command('replay')
    .summary('try a policy on a recorded trace')
    .description('Shows what a configuration would have said and done over a trace. It touches nothing.')
    .argument('<trace>', 'a file of JSON Lines, as `watch --record` writes, or - for standard input')
    .addOption(configOption())
    .examples(
      ['A timeline of pages and actions', 'replay last-night.jsonl --config lagwarden.yaml'],
      ['One line of JSON for each line of the trace', 'replay - --json < last-night.jsonl'],
    )
    .action(replay);
}

async function replay(path: string, options: OutputOptions & { config: string }): Promise<void> {
  const config = readConfigFile(options.config);
  const [run, timeline] = [new DryRun(config), new Timeline()];
  const times: number[] = [];
  for await (const { snapshot, services } of readTrace(path, config)) {
    times.push(snapshot.time);
    const step = run.step(snapshot, services);
    if (options.json) printJson(answerTo(step));
    else for (const line of timeline.linesFor(step)) print(line);
  }
  if (times.length === 0 && path !== '-') throw new UsageError(`${path} holds no samples.`);
  warnIfSparse(times, config);
  if (!options.json) print(timeline.summary());
}

/** Evidence needs several samples in a window, and without them a group in trouble only stays unknown. */
function warnIfSparse(times: readonly number[], config: Config): void {
  const apartMs = median(times.slice(1).map((time, index) => time - (times[index] ?? time)));
  const rule = watchingRules(config).find(({ windowMs }) => windowMs < 3 * apartMs);
  if (!rule) return;
  warn(
    `The samples are ${duration(apartMs / 1000)} apart, too far to judge ${rule.match} over ${duration(rule.windowMs / 1000)}. Give its rule a window of ${duration((5 * apartMs) / 1000)} or more.`,
  );
}
