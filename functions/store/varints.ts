// Whole numbers in as few bytes as they need: seven bits a byte, least significant first.

export class ByteWriter {
  private buffer: Buffer = Buffer.allocUnsafe(64);
  private length = 0;

  byte(value: number): void {
    if (this.length === this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * this.length);
    this.buffer[this.length++] = value;
  }

  bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }
}

export class ByteReader {
  position = 0;

  constructor(private readonly buffer: Uint8Array) {}

  byte(): number {
    const byte = this.buffer[this.position++];
    if (byte === undefined) throw new Error('Stored data ends in the middle of a number.');
    return byte;
  }
}

export class VarintWriter {
  /** `sink` gives the place for each number's first byte, for its second, and so on. */
  constructor(private readonly sink: (place: number) => ByteWriter) {}

  /** Exact from 0 to 2^53, and as near as a double is above that. */
  unsigned(value: number): void {
    let rest = value;
    let place = 0;
    // Bit operators stop at 32 bits, and the remainder of a double is slow.
    for (; rest >= 2 ** 31; rest = Math.floor(rest / 128)) this.sink(place++).byte(128 + (rest % 128));
    for (; rest >= 128; rest >>= 7) this.sink(place++).byte(128 | (rest & 127));
    this.sink(place).byte(rest);
  }

  /** Within 2^52 of zero. */
  signed(value: number): void {
    this.unsigned(value < 0 ? -2 * value - 1 : 2 * value);
  }

  /** Any 64-bit offset, or none, as its distance from a nearby one. */
  offset(value: bigint | undefined, near: bigint): void {
    const distance = value === undefined ? 0 : Number(near - value);
    if (value === undefined) this.unsigned(0);
    else if (Math.abs(distance) < 2 ** 50) this.unsigned(2 + (distance < 0 ? -2 * distance - 1 : 2 * distance));
    else {
      this.unsigned(1);
      this.unsigned(Number(value >> 32n));
      this.unsigned(Number(value & 0xffffffffn));
    }
  }
}

export class VarintReader {
  constructor(private readonly source: (place: number) => ByteReader) {}

  unsigned(): number {
    for (let place = 0, value = 0, scale = 1; ; place++, scale *= 128) {
      const byte = this.source(place).byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  signed(): number {
    return unzigzag(this.unsigned());
  }

  offset(near: bigint): bigint | undefined {
    const code = this.unsigned();
    if (code === 0) return undefined;
    if (code === 1) return (BigInt(this.unsigned()) << 32n) + BigInt(this.unsigned());
    return near - BigInt(unzigzag(code - 2));
  }

  list<T>(read: (index: number) => T): T[] {
    const items: T[] = [];
    for (let [index, length] = [0, this.unsigned()]; index < length; index++) items.push(read(index));
    return items;
  }
}

function unzigzag(code: number): number {
  return code % 2 === 1 ? -(code + 1) / 2 : code / 2;
}
