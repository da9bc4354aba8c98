// Reads a trace as it arrives, so that a program can write a line and wait for the answer.

import { createReadStream } from 'node:fs';
import { getSystemErrorMap, TextDecoder } from 'node:util';
import { getBOMEncoding } from 'whatwg-encoding';
import type { Config } from '../../../functions/model/config';
import { ignoredBy } from '../../../functions/model/matching';
import { parseTraceLine, type TraceLine } from '../../../functions/store/trace';
import { BrokenTrace } from '../../../functions/store/trace-field';
import { LineSize } from '../../../functions/store/trace-limits';
import { UsageError } from '../terminal/errors';

/** A million committed offsets, with their members, make a line of about 30 MB. */
const MAX_LINE = 128 * 2 ** 20;

/** `-` is standard input. */
export async function* readTrace(path: string, config: Config): AsyncGenerator<TraceLine> {
  const name = path === '-' ? 'standard input' : path;
  const clusters = Object.keys(config.clusters);
  const ignores = config.groups.some(({ ignore }) => ignore);
  const latest = new Map<string, number>();
  let [number, size] = [1, new LineSize()];
  try {
    for await (const text of linesOf(path === '-' ? process.stdin : createReadStream(path))) {
      if (text.trim() !== '') {
        const line = parseTraceLine(text, clusters.length === 1 ? clusters[0] : undefined, size);
        const { cluster, time } = line.snapshot;
        if (!clusters.includes(cluster)) {
          throw new BrokenTrace(
            `its cluster is ${JSON.stringify(cluster)}, and the configuration has ${clusters.join(', ')}`,
          );
        }
        if (time < (latest.get(cluster) ?? time))
          throw new BrokenTrace('its time is earlier than the line before. Sort the trace by time');
        size = size.next();
        latest.set(cluster, time);
        yield ignores ? withoutIgnored(line, config) : line;
      }
      number++;
    }
  } catch (error) {
    if (error instanceof BrokenTrace) throw new UsageError(`${name}, line ${number}: ${error.message}.`);
    const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
    throw reason ? new UsageError(`Cannot read ${name}: ${reason}.`) : error;
  }
}

/** The sampler would not have asked for them, so their errors are no gap. */
function withoutIgnored(line: TraceLine, config: Config): TraceLine {
  const { snapshot } = line;
  const groups = new Map([...snapshot.groups].filter(([id]) => !ignoredBy(config, snapshot.cluster, id)));
  return { ...line, snapshot: { ...snapshot, groups } };
}

async function* linesOf(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let [rest, endedInCr] = ['', false];
  for await (const chunk of bytes) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
    const text: string = decoder.decode(chunk, { stream: true });
    // A CRLF can be split between two chunks.
    const [first = '', ...others] = (endedInCr ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/);
    endedInCr = text.endsWith('\r');
    rest += first;
    for (const next of others) {
      yield rest;
      rest = next;
    }
    if (rest.length > MAX_LINE) throw new BrokenTrace(`it is longer than the limit of ${MAX_LINE / 2 ** 20} MB`);
  }
  yield rest;
}
