// Times the built `lagwarden replay` over a week of one group, from the start of its process to the end.

import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DAY, HOUR, MINUTE } from '../../functions/model/time';
import { awsEnvironment } from '../harness/aws/environment';
import { scratchFolder } from '../harness/cleanup';
import { median, timed } from './contender';

const CLI = join(__dirname, '../../dist/cli/main.js');
const SAMPLES = (7 * DAY) / MINUTE;
const PARTITIONS = [...Array(24).keys()];
const MEMBERS = 6;
/** Records a minute, for one partition. */
const CAPACITY = 12_000;
const RUNS = 3;

export async function replayWeekMs(): Promise<number> {
  const folder = scratchFolder('bench-replay');
  const [trace, config] = [join(folder, 'week.jsonl'), join(folder, 'lagwarden.yaml')];
  writeFileSync(trace, [...week()].map((line) => `${JSON.stringify(line)}\n`).join(''));
  writeFileSync(
    config,
    JSON.stringify({ clusters: { main: { bootstrap: '127.0.0.1:9' } }, groups: [{ match: 'billing' }] }),
  );
  const times: number[] = [];
  while (times.length < RUNS) {
    const args = [CLI, 'replay', trace, '--config', config, '--json'];
    const { ms, result } = await timed(() =>
      promisify(execFile)(process.execPath, args, { env: awsEnvironment(), maxBuffer: 2 ** 28 }),
    );
    const answers = result.stdout.trimEnd().split('\n').length;
    if (answers !== SAMPLES) throw new Error(`replay answered ${answers} of ${SAMPLES} samples.`);
    times.push(ms);
  }
  return median(times);
}

/** Input follows the day, and an import at two each night leaves the group behind for over an hour. */
function* week(): Generator<object> {
  const [ends, commits] = [PARTITIONS.map(() => 0), PARTITIONS.map(() => 0)];
  const members = [...Array(MEMBERS).keys()].map((member) => ({
    id: `billing-${member}`,
    host: `192.0.2.${member + 1}`,
    assigned: { orders: PARTITIONS.filter((partition) => partition % MEMBERS === member) },
  }));
  for (let sample = 0; sample < SAMPLES; sample++) {
    const time = Date.UTC(2026, 0, 5) + sample * MINUTE;
    const importing = time % DAY >= 2 * HOUR && time % DAY < 2.5 * HOUR;
    const rate = importing ? 2.5 * CAPACITY : CAPACITY * (0.4 - 0.25 * Math.cos((2 * Math.PI * time) / DAY));
    for (const partition of PARTITIONS) {
      const arrived = Math.round(rate * (1 + 0.1 * Math.sin(sample * (partition + 1))));
      ends[partition] += arrived;
      commits[partition] = Math.min(commits[partition] + CAPACITY, ends[partition] - Math.round(arrived / 30));
    }
    yield {
      time: new Date(time).toISOString(),
      topics: { orders: ends.map((end, partition) => ({ partition, start: 0, end })) },
      groups: { billing: { state: 'Stable', committed: { orders: { ...commits } }, members } },
    };
  }
}
