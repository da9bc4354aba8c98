import { formatDuration } from '../../../functions/fields/quantities';
import { corrected, findings, type SettingFinding, WORKLOADS, type Workload } from './rules';
import { type ConsumerSettings, KAFKA_DEFAULTS, SETTINGS, type Setting, type WrittenSetting } from './settings';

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
export function advise(written: WrittenSetting | undefined, perRecordMs?: number, workload?: Workload): Advice {
  const settings = written?.settings ?? KAFKA_DEFAULTS;
  const profile = workload ? WORKLOADS[workload].settings : {};
  const mended = corrected({ ...settings, ...profile }, perRecordMs);
  const concerned = SETTINGS.filter((setting) => {
    if (SET_BY_BROKER.includes(setting)) return settings['group.protocol'] === 'classic';
    return setting.startsWith('max.poll.') || setting in profile || written?.sources[setting];
  });
  const only = (all: ConsumerSettings): Partial<ConsumerSettings> =>
    Object.fromEntries(concerned.map((key) => [key, all[key]]));
  return {
    findings: written ? findings(settings, perRecordMs) : [],
    notes: [...(written ? notesOnFile(written) : []), ...notesOnPace(mended, perRecordMs, workload)],
    settings: only(settings),
    corrected: only(mended),
  };
}

function* notesOnFile({ settings, sources }: WrittenSetting): Generator<string> {
  if (Object.keys(sources).length === 0) yield "The file has none of these settings, so Kafka's defaults were checked.";
  if (settings['group.protocol'] === 'consumer' && SET_BY_BROKER.some((setting) => sources[setting])) {
    yield `Under group.protocol=consumer the broker sets ${SET_BY_BROKER.join(' and ')}. Take them out of the file.`;
  }
}

function* notesOnPace(mended: ConsumerSettings, perRecordMs?: number, workload?: Workload): Generator<string> {
  if (perRecordMs === undefined) {
    yield 'Whether a batch fits in max.poll.interval.ms was not checked. Give --per-record, such as 70ms.';
  } else if (workload && mended['max.poll.records'] < WORKLOADS[workload].fewestRecords) {
    yield `At ${formatDuration(perRecordMs)} a record, the ${WORKLOADS[workload].fewestRecords} records that ${workload} asks for do not fit in its interval. Another workload may suit better.`;
  }
}
