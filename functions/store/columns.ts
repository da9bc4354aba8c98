// Any value that JSON could hold, and bigints, stored by column: all that is found under one path goes into the same
// lanes. A thousand groups then cost little more than the figures in which they differ. It needs no schema, so a new
// field needs no change here.

import { LanesReader, LanesWriter } from './lanes';
import type { VarintReader, VarintWriter } from './varints';

const TAG = {
  null: 0,
  false: 1,
  true: 2,
  string: 3,
  array: 4,
  object: 5,
  bigint: 6,
  hugeBigint: 7,
  /** The column's last number again. */
  same: 8,
  thousands: 9,
  /** As its distance from the column's last time. */
  time: 10,
  timeInSeconds: 11,
  double: 12,
  /** Plus its number of decimals. */
  decimal: 13,
  /** Plus how far back, in any column: output often equals input, and one event sets several times. */
  recent: 20,
} as const;

const POWERS_OF_TEN = [1, 10, 100, 1e3, 1e4, 1e5, 1e6];
const RECENT_NUMBERS = 8;
/** Epoch milliseconds from 2001 to 2286. Another number of that size is stored as exactly. */
const TIMES = { from: 1e12, to: 1e13 };
const MAX_EXACT = 2 ** 51;

const DOUBLE = new DataView(new ArrayBuffer(8));

export function encodeColumns(value: unknown): Buffer {
  const lanes = new LanesWriter();
  writeColumns(lanes, value);
  return lanes.bytes();
}

export function decodeColumns<T>(bytes: Buffer): T {
  return readColumns<T>(new LanesReader(bytes));
}

export function writeColumns(lanes: LanesWriter, value: unknown): void {
  new ColumnWriter(lanes, []).write(value);
}

export function readColumns<T>(lanes: LanesReader): T {
  return new ColumnReader(lanes, []).read() as T;
}

class ColumnWriter {
  private readonly tags: VarintWriter;
  private readonly byTag: VarintWriter[] = [];
  private readonly children = new Map<string, ColumnWriter>();
  private readonly known = new Map<string, number>();
  private texts?: string[];
  private shape?: { keys: readonly string[]; text: string };
  private last?: number;
  private lastTime = 0;

  constructor(
    private readonly lanes: LanesWriter,
    private readonly recent: number[],
  ) {
    this.tags = lanes.lane();
  }

  write(value: unknown): void {
    if (typeof value === 'number') this.number(value);
    else if (typeof value === 'string') this.text(TAG.string, value);
    else if (typeof value === 'boolean') this.tags.unsigned(value ? TAG.true : TAG.false);
    else if (typeof value === 'bigint') {
      if (Math.abs(Number(value)) < MAX_EXACT) this.tagged(TAG.bigint).signed(Number(value));
      else this.text(TAG.hugeBigint, String(value));
    } else if (Array.isArray(value)) {
      this.tagged(TAG.array).unsigned(value.length);
      const items = this.child('');
      for (const item of value) items.write(item);
    } else if (value) this.object(value as Record<string, unknown>);
    else this.tags.unsigned(TAG.null);
  }

  private object(value: Record<string, unknown>): void {
    const keys = Object.keys(value).filter((key) => value[key] !== undefined);
    if (keys.length !== this.shape?.keys.length || this.shape.keys.some((key, index) => key !== keys[index]))
      this.shape = { keys, text: JSON.stringify(keys) };
    this.text(TAG.object, this.shape.text);
    for (const key of keys) this.child(key).write(value[key]);
  }

  private number(value: number): void {
    const back = this.recent.indexOf(value);
    if (value === this.last) this.tags.unsigned(TAG.same);
    else if (back >= 0) this.tags.unsigned(TAG.recent + back);
    else this.newNumber(value);
    this.last = value;
    remember(this.recent, value);
  }

  private newNumber(value: number): void {
    if (Number.isInteger(value) && value >= TIMES.from && value < TIMES.to) {
      const step = value - this.lastTime;
      this.lastTime = value;
      if (step % 1000 === 0) this.tagged(TAG.timeInSeconds).signed(step / 1000);
      else this.tagged(TAG.time).signed(step);
    } else if (value !== 0 && value % 1000 === 0 && Math.abs(value) < MAX_EXACT) {
      this.tagged(TAG.thousands).signed(value / 1000);
    } else {
      const decimals = POWERS_OF_TEN.findIndex(
        (power) => Math.abs(value * power) < MAX_EXACT && Math.round(value * power) / power === value,
      );
      const power = POWERS_OF_TEN[decimals];
      if (power) this.tagged(TAG.decimal + decimals).signed(Math.round(value * power));
      else {
        const lane = this.tagged(TAG.double);
        DOUBLE.setFloat64(0, value);
        lane.unsigned(DOUBLE.getUint32(0));
        lane.unsigned(DOUBLE.getUint32(4));
      }
    }
  }

  /** Zero stands for a text that the column has not had before. */
  private text(tag: number, text: string): void {
    const number = this.known.get(text);
    this.tagged(tag).unsigned(number ?? 0);
    if (number !== undefined) return;
    this.texts ??= this.lanes.text();
    this.known.set(text, this.texts.push(text));
  }

  private tagged(tag: number): VarintWriter {
    this.tags.unsigned(tag);
    this.byTag[tag] ??= this.lanes.lane();
    return this.byTag[tag];
  }

  private child(key: string): ColumnWriter {
    const known = this.children.get(key);
    if (known) return known;
    const child = new ColumnWriter(this.lanes, this.recent);
    this.children.set(key, child);
    return child;
  }
}

class ColumnReader {
  private readonly tags: VarintReader;
  private readonly byTag: VarintReader[] = [];
  private readonly children = new Map<string, ColumnReader>();
  private readonly shapes = new Map<string, string[]>();
  private texts?: readonly string[];
  private textsRead = 0;
  private last = 0;
  private lastTime = 0;

  constructor(
    private readonly lanes: LanesReader,
    private readonly recent: number[],
  ) {
    this.tags = lanes.lane();
  }

  read(): unknown {
    const tag = this.tags.unsigned();
    this.byTag[tag] ??= this.lanes.lane();
    const lane = this.byTag[tag];
    switch (tag) {
      case TAG.null:
        return null;
      case TAG.false:
      case TAG.true:
        return tag === TAG.true;
      case TAG.string:
        return this.text(lane);
      case TAG.array:
        return lane.list(() => this.child('').read());
      case TAG.object:
        return Object.fromEntries(this.keys(this.text(lane)).map((key) => [key, this.child(key).read()]));
      case TAG.bigint:
        return BigInt(lane.signed());
      case TAG.hugeBigint:
        return BigInt(this.text(lane));
      default:
        this.last = this.number(tag, lane);
        remember(this.recent, this.last);
        return this.last;
    }
  }

  private number(tag: number, lane: VarintReader): number {
    switch (tag) {
      case TAG.same:
        return this.last;
      case TAG.thousands:
        return lane.signed() * 1000;
      case TAG.time:
      case TAG.timeInSeconds:
        this.lastTime += lane.signed() * (tag === TAG.time ? 1 : 1000);
        return this.lastTime;
      case TAG.double:
        DOUBLE.setUint32(0, lane.unsigned());
        DOUBLE.setUint32(4, lane.unsigned());
        return DOUBLE.getFloat64(0);
      default:
        return tag < TAG.recent
          ? lane.signed() / found(POWERS_OF_TEN[tag - TAG.decimal])
          : found(this.recent[tag - TAG.recent]);
    }
  }

  private text(lane: VarintReader): string {
    const number = lane.unsigned() || ++this.textsRead;
    this.texts ??= this.lanes.text();
    return found(this.texts[number - 1]);
  }

  private keys(shape: string): string[] {
    if (!this.shapes.has(shape)) this.shapes.set(shape, JSON.parse(shape));
    return found(this.shapes.get(shape));
  }

  private child(key: string): ColumnReader {
    if (!this.children.has(key)) this.children.set(key, new ColumnReader(this.lanes, this.recent));
    return found(this.children.get(key));
  }
}

/** A small whole number is no longer than a reference to it. */
function remember(recent: number[], value: number): void {
  if (recent[0] === value || (Number.isInteger(value) && Math.abs(value) < 64)) return;
  if (recent.unshift(value) > RECENT_NUMBERS) recent.pop();
}

function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('Stored data refers to a value that it does not hold.');
  return value;
}
