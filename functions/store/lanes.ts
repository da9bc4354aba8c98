// Numbers of one kind compress far better together than mixed with others, and so do their high bytes apart from their
// low ones. A lane holds one kind, with a run of bytes for each place.
//
// Runs are stored in the order of their first use. They need no names, since a reader asks in the writer's order.

import { ByteReader, ByteWriter, VarintReader, VarintWriter } from './varints';

/** No body of format 1 begins with this: it is not JSON, and as an outline's length it would be gigabytes. */
const MARK = 0xc2;

export function isLanes(bytes: Uint8Array): boolean {
  return bytes[0] === MARK;
}

export class LanesWriter {
  private readonly runs: ByteWriter[] = [];
  private readonly texts: string[][] = [];

  lane(): VarintWriter {
    const places: ByteWriter[] = [];
    return new VarintWriter((place) => (places[place] ??= added(this.runs, new ByteWriter())));
  }

  /** A list to push strings onto. */
  text(): string[] {
    return added(this.texts, []);
  }

  bytes(): Buffer {
    const runs = [Buffer.from(JSON.stringify(this.texts)), ...this.runs.map((run) => run.bytes())];
    const index = new ByteWriter();
    const lengths = new VarintWriter(() => index);
    index.byte(MARK);
    lengths.unsigned(runs.length);
    for (const run of runs) lengths.unsigned(run.length);
    return Buffer.concat([index.bytes(), ...runs]);
  }
}

export class LanesReader {
  private readonly runs: Iterator<Buffer>;
  private readonly texts: Iterator<string[]>;

  constructor(bytes: Buffer) {
    const index = new ByteReader(bytes);
    const lengths = new VarintReader(() => index);
    index.byte();
    const sizes = lengths.list(() => lengths.unsigned());
    let end = index.position;
    const runs = sizes.map((size) => {
      end += size;
      return bytes.subarray(end - size, end);
    });
    this.runs = runs.values();
    this.texts = (JSON.parse(String(next(this.runs))) as string[][]).values();
  }

  lane(): VarintReader {
    const places: ByteReader[] = [];
    return new VarintReader((place) => (places[place] ??= new ByteReader(next(this.runs))));
  }

  text(): readonly string[] {
    return next(this.texts);
  }
}

function added<T>(list: T[], item: T): T {
  list.push(item);
  return item;
}

function next<T>(items: Iterator<T>): T {
  const item = items.next();
  if (item.done) throw new Error('Stored data lacks a lane.');
  return item.value;
}
