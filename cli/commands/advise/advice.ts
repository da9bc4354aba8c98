import { formatDuration } from '../../../functions/fields/quantities';
import type { Consumer } from './consumer';
import { corrected, findings, type SettingFinding, WORKLOADS, type Workload } from './rules';
import { type ConsumerSettings, KAFKA_DEFAULTS, SETTINGS, type Setting } from './settings';

export interface Advice {
  readonly findings: readonly SettingFinding[];
  /** Worth knowing, and no fault. */
  readonly notes: readonly string[];
  /** What was checked: the file's values, and Kafka's defaults for the rest. */
  readonly settings: Partial<ConsumerSettings>;
  /** They have no finding, alone or added to the end of the file. */
  readonly corrected: Partial<ConsumerSettings>;
}

const SET_BY_BROKER: readonly Setting[] = ['session.timeout.ms', 'heartbeat.interval.ms'];

/** Without a file there is nothing to find fault with, and the advice is the workload's profile. */
export function advise(written: Consumer | undefined, perRecordMs?: number, workload?: Workload): Advice {
  const settings = written?.settings ?? KAFKA_DEFAULTS;
  const profile = workload ? WORKLOADS[workload].settings : {};
  const isBatched = written?.client !== 'librdkafka';
  const mended = corrected({ ...settings, ...profile, ...(isBatched ? {} : { 'max.poll.records': 1 }) }, perRecordMs);
  const concerned = SETTINGS.filter((setting) => {
    if (setting === 'max.poll.records') return isBatched;
    if (SET_BY_BROKER.includes(setting)) return settings['group.protocol'] === 'classic';
    return setting.startsWith('max.poll.') || setting in profile || written?.sources[setting];
  });
  const only = (all: ConsumerSettings): Partial<ConsumerSettings> =>
    Object.fromEntries(concerned.map((key) => [key, all[key]]));
  return {
    findings: written ? [...findings(settings, perRecordMs, written.client), ...written.ignored] : [],
    notes: [
      ...(written ? notesOnFile(written, mended) : []),
      ...notesOnPace(mended, perRecordMs, isBatched ? workload : undefined),
    ],
    settings: only(settings),
    corrected: only(mended),
  };
}

function* notesOnFile(consumer: Consumer, mended: ConsumerSettings): Generator<string> {
  const { settings, sources, keys, client } = consumer;
  yield* consumer.notes;
  if (Object.keys(sources).length === 0) yield "The file has none of these settings, so Kafka's defaults were checked.";
  if (client === 'librdkafka') {
    yield 'librdkafka returns one record from each poll. If the application gathers a batch, give the time of the whole batch as --per-record.';
  }
  if (client === 'streams')
    yield 'Streams can poll again in the middle of a batch, so this check errs on the safe side.';
  for (const setting of SETTINGS.filter((each) => !keys[each] && mended[each] !== settings[each])) {
    yield `The file has no name for ${setting}. Set it to ${mended[setting]} where the application builds its consumer.`;
  }
  if (settings['group.protocol'] !== 'classic' && SET_BY_BROKER.some((setting) => sources[setting])) {
    yield `Under group.protocol=${settings['group.protocol']} the broker sets ${SET_BY_BROKER.join(' and ')}. Take them out of the file.`;
  }
}

function* notesOnPace(mended: ConsumerSettings, perRecordMs?: number, workload?: Workload): Generator<string> {
  if (perRecordMs === undefined) {
    yield 'Whether a batch fits in max.poll.interval.ms was not checked. Give --per-record, such as 70ms.';
  } else if (workload && mended['max.poll.records'] < WORKLOADS[workload].fewestRecords) {
    yield `At ${formatDuration(perRecordMs)} a record, the ${WORKLOADS[workload].fewestRecords} records that ${workload} asks for do not fit in its interval. Another workload may suit better.`;
  }
}
