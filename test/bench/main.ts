// `npm run bench`. docs/figures.md gives the method.

import { parseArgs } from 'node:util';
import { print, printJson } from '../../cli/common/terminal/output';
import { parseConfig } from '../../functions/config/parse';
import type { Config } from '../../functions/model/config';
import { exact } from '../../functions/wording/figures';
import type { LocalKafka } from '../harness/kafka/broker';
import { providePrograms } from '../harness/programs';
import type { Exchange } from '../kafka/proxy';
import { EVERYTHING, snapshotOf, throughProxy } from '../kafka/reading';
import { type Contender, median, type Run, race } from './contender';
import { averageRound, costOf } from './cost';
import { addGroups, addTopics, OFFSETS_A_GROUP, PARTITIONS, startBrokers, TOPICS } from './estate';
import type { InvocationRun } from './invocation';
import { consumerGroupCommand, EXPORTERS, startExporter } from './peers';
import { replayWeekMs } from './replay';
import { startSink } from './sink';
import { type Figures, targetLines, targetsFor } from './targets';
import { startWorker } from './workers';
import { readWorkloadsMs, WORKLOADS } from './workloads';

const GROUPS = 1_000;
/** For the JIT compilers, the brokers' and ours: half an hour of a deployed sampler's life. */
const WARM_UP_SNAPSHOTS = 30;

const began = Date.now();
/** On stderr, so that stdout holds only the result. */
const say = (text: string): void => console.error(`[${Math.round((Date.now() - began) / 1000)} s] ${text}`);

const written = ({ bootstrap }: LocalKafka): object => ({
  clusters: { main: { bootstrap } },
  groups: [{ match: '*' }],
});

async function measure(kafka: LocalKafka): Promise<Omit<Figures, 'replayMs' | 'workloadsMs'>> {
  const config = parseConfig(written(kafka));
  await addTopics(kafka);
  say(`Adding ${exact(GROUPS)} groups with ${exact(GROUPS * OFFSETS_A_GROUP)} committed offsets`);
  await addGroups(kafka, 0, GROUPS);
  const figures = await sideBySide(kafka, config);

  say(`Growing to ${exact(10 * GROUPS)} groups`);
  await addGroups(kafka, GROUPS, 10 * GROUPS);
  say("Filling the sampler's history");
  const sampler = await startWorker('A whole invocation, tenfold', 'invocation', config);
  const runs = (await compete([sampler], 10 * GROUPS)).get(sampler) as InvocationRun[];
  sayRound(runs);
  return { ...figures, tenfold: { ...runs.at(-1), invocation: medianMs(runs) } };
}

async function sideBySide(
  kafka: LocalKafka,
  config: Config,
): Promise<Omit<Figures, 'tenfold' | 'replayMs' | 'workloadsMs'>> {
  const brokers = kafka.addresses();
  say("Warming the brokers, and filling the sampler's history");
  const snapshot = await startWorker('A snapshot', 'snapshot', brokers);
  const [sampler] = await Promise.all([startWorker('A whole invocation', 'invocation', config), warmUp(snapshot)]);
  const sink = await startSink();
  const { prometheus } = parseConfig({ ...written(kafka), prometheus: { url: sink.url } });
  const sending = await startWorker('The same with remote write', 'invocation', { ...config, prometheus });
  const recorded = await recordSnapshot(brokers);
  const contenders = {
    snapshot,
    floor: await startWorker('The floor', 'floor', brokers, recorded),
    kafkaJsAdmin: await startWorker("kafkajs's admin calls", 'kafkaJsAdmin', brokers),
    consumerGroupCommand: consumerGroupCommand(brokers),
  };
  const exporters: Contender[] = [];
  for (const name of Object.keys(EXPORTERS)) {
    const exporter = await startExporter(name, brokers);
    if (exporter) exporters.push(exporter);
    else say(`${name} is not on PATH, so it is left out`);
  }

  const runs = await compete([...Object.values(contenders), sampler, sending, ...exporters], GROUPS);
  if (sink.requests() === 0) throw new Error('No series were sent.');
  const rounds = runs.get(sampler) as InvocationRun[];
  const cost = costOf(config, rounds, sampler.loggedBytes() / (rounds.length + 1));
  sayRound(rounds);
  say(`A month: ${cost.items.map(({ item, dollars }) => `${item} $${dollars.toFixed(2)}`).join('; ')}`);
  const timeOf = (contender: Contender): number => medianMs(runs.get(contender));
  return {
    requests: recorded.filter(({ api }) => api !== 'ApiVersions').length,
    snapshot: timeOf(contenders.snapshot),
    floor: timeOf(contenders.floor),
    kafkaJsAdmin: timeOf(contenders.kafkaJsAdmin),
    consumerGroupCommand: timeOf(contenders.consumerGroupCommand),
    exporters: exporters.map(timeOf),
    invocation: timeOf(sampler),
    peakBytes: rounds.at(-1).peakBytes,
    remoteWrite: { invocation: timeOf(sending), peakBytes: (runs.get(sending) as InvocationRun[]).at(-1).peakBytes },
    writeUnits: averageRound(rounds).writeUnits,
    dollars: cost.dollars,
  };
}

async function warmUp(snapshot: Contender): Promise<void> {
  for (let left = WARM_UP_SNAPSHOTS; left > 0; left--) await snapshot.run();
}

function recordSnapshot(brokers: string[]): Promise<Exchange[]> {
  return throughProxy(brokers, {}, async (proxy) => {
    await snapshotOf(proxy, EVERYTHING);
    return proxy.exchanges.map((exchange) => ({ ...exchange, reply: undefined }));
  });
}

async function compete(contenders: Contender[], groups: number): Promise<Map<Contender, Run[]>> {
  say('Measuring');
  const runs = await race(contenders, groups * OFFSETS_A_GROUP);
  await Promise.all(contenders.map((contender) => contender.stop()));
  for (const [{ name }, own] of runs) {
    const times = own.map(({ ms }) => ms);
    const spread = `${exact(Math.min(...times))} to ${exact(Math.max(...times))}, runs: ${own.length}`;
    say(`${name}: ${exact(median(times))} ms (${own.at(-1).cutOff ? 'stopped unfinished' : spread})`);
  }
  return runs;
}

function medianMs(runs: readonly Run[]): number {
  return median(runs.map(({ ms }) => ms));
}

function sayRound(runs: readonly InvocationRun[]): void {
  const { billedSeconds, writeUnits, readUnits, awsCalls } = averageRound(runs);
  const of = (key: 'snapshotMs' | 'cpuMs'): string => exact(median(runs.map((run) => run[key])));
  say(`A round: snapshot ${of('snapshotMs')} ms, CPU ${of('cpuMs')} ms, peak ${exact(runs.at(-1).peakBytes / 1e6)} MB`);
  const units = `${exact(writeUnits)} write units, ${exact(readUnits)} read units, ${exact(awsCalls)} calls`;
  say(`A round on AWS: ${units}, billed as ${billedSeconds.toFixed(2)} s`);
}

async function main(): Promise<void> {
  const { json } = parseArgs({ options: { json: { type: 'boolean' } } }).values;
  await providePrograms();
  say(`Reading ${WORKLOADS} Deployments`);
  const workloadsMs = await readWorkloadsMs();
  say('Replaying a week');
  const replayMs = await replayWeekMs();
  say(`Starting three brokers with ${exact(TOPICS * PARTITIONS)} partitions`);
  const kafka = await startBrokers();
  const targets = targetsFor({ ...(await measure(kafka).finally(() => kafka.stop())), replayMs, workloadsMs });
  if (json) printJson({ targets });
  else print(...targetLines(targets));
  process.exitCode = targets.some(({ met }) => met === false) ? 1 : 0;
}

main().catch((error: Error) => {
  console.error(error.message);
  // The workers would keep this process alive.
  process.exit(1);
});
