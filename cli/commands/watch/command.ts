import { show as quoted } from '../../../functions/fields/problems';
import { globMatches } from '../../../functions/model/matching';
import { hasFinding } from '../../../functions/reports/overview';
import { withKafkaOptions } from '../../common/kafka/options';
import { whyIgnored } from '../../common/stack/ignored';
import { Command } from '../../common/terminal/command';
import { endWithFinding } from '../../common/terminal/errors';
import { countArgument, durationArgument } from '../../common/terminal/options';
import { printJson, warn } from '../../common/terminal/output';
import { answerTo } from '../../common/traces/answer';
import { metricsOption, seriesOption, serveMetrics } from './metrics-server';
import { traceRecorder } from './recorder';
import { type Sample, samples } from './samples';
import { openScreen, overviewOfSample } from './screen';
import { subjectOf, type WatchOptions } from './setup';

export function watchCommand(): Command {
  const command = new Command('watch')
    .summary('diagnose lag live, straight from a broker')
    .description('Diagnoses lag live, straight from a broker, and says what would be done. It changes nothing.');
  const repeatable = (value: string, earlier: readonly string[] = []) => [...earlier, value];
  return withKafkaOptions(command)
    .option('-c, --config <file>', 'judge by these rules; --bootstrap or --command-config replaces their connection')
    .option('--cluster <name>', "which of the configuration's clusters, if it has several")
    .option('-g, --group <id or glob>', 'only these groups; may be given several times', repeatable)
    .option('--every <duration>', "time between samples (default: 10s, or the configuration's)", durationArgument)
    .option('--window <duration>', 'without --config, the time that evidence needs (default: 2m)', durationArgument)
    .option('--count <samples>', 'stop after so many samples (default: at Ctrl-C)', countArgument)
    .option('--record <file>', 'write the samples to a new trace, for replay and report')
    .addOption(metricsOption())
    .addOption(seriesOption())
    .examples(
      ['Every group, worst first', 'watch --bootstrap localhost:9092'],
      ['Some groups of a cluster that needs a login', "watch --command-config client.properties --group 'billing-*'"],
      ['What your policy would do, kept for later', 'watch --config lagwarden.yaml --record today.jsonl'],
      ['Series for Prometheus to scrape', 'watch --bootstrap localhost:9092 --metrics'],
    )
    .addHelpText(
      'after',
      '\nExit status with --count: 1 if the last sample shows an incident, something that cannot be read, or no group for a --group.',
    )
    .action(watch);
}

async function watch(options: WatchOptions): Promise<void> {
  const subject = await subjectOf(options);
  const record = options.record === undefined ? undefined : traceRecorder(options.record);
  const serve = options.metrics && (await serveMetrics(options.metrics, subject.config, options.series));
  const show = options.json ? (sample: Sample) => printJson(answerTo(sample)) : openScreen(subject);
  // Being stopped is how it is meant to end. Output and trace are written a whole sample at a time.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());

  let taken = 0;
  for await (const sample of samples(subject)) {
    record?.(sample.snapshot);
    serve?.(sample);
    show(sample);
    if (++taken !== options.count) continue;
    // A mistyped --group must not pass for an all-clear.
    const { groups } = sample.status;
    const unmatched = (options.group ?? []).filter((glob) => !groups.some(({ group }) => globMatches(glob, group)));
    for (const group of unmatched) {
      const ignored = whyIgnored(subject.config, { cluster: subject.connection.name, group });
      warn(ignored ?? `--group ${quoted(group)} matched no group.`);
    }
    if (groups.length === 0 || unmatched.length > 0 || hasFinding(overviewOfSample(subject, sample))) endWithFinding();
    return;
  }
}
