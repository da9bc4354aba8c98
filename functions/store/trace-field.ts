// One value of a trace line, with the path by which an error names it. A line can hold 100,000 offsets and names such
// as `__proto__`, which a schema library would copy one by one into objects; this reads them straight into maps.

import { MAX_OFFSET } from '../model/snapshot';

export const MAX_PARTITION = 99_999;

export class BrokenTrace extends Error {
  override readonly name = 'BrokenTrace';
}

export class TraceField {
  constructor(
    private readonly value: unknown,
    /** Its key or its index in `parent`. With no parent, what to call it. */
    private readonly step: string | number,
    private readonly parent?: TraceField,
  ) {}

  get path(): string {
    const { step, parent } = this;
    if (typeof step === 'number') return `${parent?.path}[${step}]`;
    return parent?.parent ? `${parent.path}.${step}` : step;
  }

  reject(expected: string): never {
    const found = this.value === undefined ? 'is missing' : `is ${shown(this.value)}`;
    throw new BrokenTrace(`${this.path} ${found}, and should be ${expected}`);
  }

  at(key: string): TraceField {
    const object = this.object();
    return new TraceField(Object.hasOwn(object, key) ? object[key] : undefined, key, this);
  }

  optional(key: string): TraceField | undefined {
    const field = this.at(key);
    return field.value === undefined || field.value === null ? undefined : field;
  }

  keys(): string[] {
    return Object.keys(this.object());
  }

  /** `count` hears how many there are before any is read. */
  map<T>(read: (field: TraceField, key: string) => T, count?: (entries: number) => void): Map<string, T> {
    const [keys, map] = [this.keys(), new Map<string, T>()];
    count?.(keys.length);
    for (const key of keys) map.set(key, read(this.at(key), key));
    return map;
  }

  list<T>(read: (field: TraceField) => T, count?: (items: number) => void): T[] {
    if (!Array.isArray(this.value)) this.reject('a list');
    count?.(this.value.length);
    return this.value.map((item, index) => read(new TraceField(item, index, this)));
  }

  text(): string {
    return typeof this.value === 'string' ? this.value : this.reject('text');
  }

  flag(): boolean {
    return typeof this.value === 'boolean' ? this.value : this.reject('true or false');
  }

  count(): number {
    const { value } = this;
    return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0
      ? value
      : this.reject('a whole number');
  }

  partition(): number {
    const partition = this.count();
    return partition <= MAX_PARTITION ? partition : this.reject(`a partition number up to ${MAX_PARTITION}`);
  }

  /** One of this object's keys. */
  partitionIn(key: string): number {
    const partition = /^\d+$/.test(key) ? Number(key) : undefined;
    if (partition !== undefined && partition <= MAX_PARTITION) return partition;
    return new TraceField(partition ?? key, `a key of ${this.path}`).partition();
  }

  offset(): bigint {
    const { value } = this;
    if (typeof value === 'string' && /^\d{1,19}$/.test(value) && BigInt(value) <= MAX_OFFSET) return BigInt(value);
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return BigInt(value);
    // JSON.parse has already rounded a number this large.
    return this.reject('an offset: a whole number, written as a string if it is above 2^53');
  }

  /** Clients take any negative commit for none. */
  commit(): bigint | undefined {
    // `Number` would read a list of one as its item too, but by recursion.
    let item = this.value;
    while (Array.isArray(item) && item.length === 1) item = item[0];
    return this.value === null || (typeof item !== 'object' && Number(item) < 0) ? undefined : this.offset();
  }

  /** A time with no zone would be read differently on each machine. */
  time(): number {
    const { value } = this;
    const zoned = typeof value === 'string' && /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*(Z|[+-]\d\d:?\d\d)$/i.test(value);
    const time = zoned ? Date.parse(value) : Number.NaN;
    return time > 0 ? time : this.reject('a time with its zone, such as "2026-03-02T09:00:07Z"');
  }

  private object(): Record<string, unknown> {
    const { value } = this;
    if (typeof value !== 'object' || value === null || Array.isArray(value)) this.reject('an object');
    return value as Record<string, unknown>;
  }
}

function shown(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  return JSON.stringify(typeof value === 'string' ? value.slice(0, 60) : value);
}
