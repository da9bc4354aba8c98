// Expands a batch's records. The libraries trust the sizes that the data claims, so each is given one bounded piece.

import { gunzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import { decompressBlock } from 'lz4js';
import { uncompress } from 'snappyjs';

/** The most that one batch may expand to. A producer's request holds 1 MiB by default. */
export const MAX_EXPANDED_BYTES = 2 ** 26;

export class TooLarge extends Error {}

/** By the codec's number in a batch's attributes. */
export const CODECS: readonly { readonly name: string; expand(compressed: Buffer): Buffer }[] = [
  { name: 'uncompressed', expand: (bytes) => joined((take) => take(bytes)) },
  { name: 'gzip', expand: gzip },
  { name: 'snappy', expand: snappy },
  { name: 'lz4', expand: lz4 },
  { name: 'zstd', expand: zstd },
];

/** `take` returns how many more bytes there is room for. */
function joined(expand: (take: (piece: Uint8Array) => number) => unknown): Buffer {
  const pieces: Uint8Array[] = [];
  let room = MAX_EXPANDED_BYTES;
  expand((piece) => {
    room -= piece.length;
    if (room < 0) throw new TooLarge();
    if (piece.length > 0) pieces.push(piece);
    return room;
  });
  return Buffer.concat(pieces);
}

function gzip(compressed: Buffer): Buffer {
  try {
    return gunzipSync(compressed, { maxOutputLength: MAX_EXPANDED_BYTES });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new TooLarge() : error;
  }
}

const XERIAL = { magic: Buffer.from('\x82SNAPPY\0', 'latin1'), headerBytes: 16 };

/** Java writes a header and then blocks, each after its length. librdkafka writes one bare block. */
function snappy(compressed: Buffer): Buffer {
  const expand = (block: Buffer, room: number): Buffer => {
    try {
      return uncompress(block, room);
    } catch (error) {
      throw /too big/.test(String(error)) ? new TooLarge() : error;
    }
  };
  if (!compressed.subarray(0, XERIAL.magic.length).equals(XERIAL.magic)) return expand(compressed, MAX_EXPANDED_BYTES);
  return joined((take) => {
    for (let at = XERIAL.headerBytes, room = MAX_EXPANDED_BYTES; at < compressed.length; ) {
      const block = slice(compressed, at + 4, compressed.readUInt32BE(at));
      room = take(expand(block, room));
      at += 4 + block.length;
    }
  });
}

const LZ4 = { magic: 0x184d2204, independent: 0x20, blockChecksum: 0x10, contentSize: 0x08, stored: 2 ** 31 };

/** One frame of independent blocks, which is all that a broker accepts. A block expands to 4 MiB at most. */
function lz4(compressed: Buffer): Buffer {
  const flags = compressed.readUInt8(4);
  if (compressed.readUInt32LE() !== LZ4.magic || !(flags & LZ4.independent)) throw new Error('no such frame');
  const scratch = Buffer.alloc(2 ** (8 + 2 * ((compressed.readUInt8(5) >> 4) & 7)));
  return joined((take) => {
    for (let at = flags & LZ4.contentSize ? 15 : 7; compressed.readUInt32LE(at) !== 0; ) {
      const header = compressed.readUInt32LE(at);
      const block = slice(compressed, at + 4, header % LZ4.stored);
      if (block.length > scratch.length) throw new Error('a block is larger than its frame allows');
      if (header >= LZ4.stored) take(block);
      else take(Buffer.from(slice(scratch, 0, decompressBlock(block, scratch, 0, block.length, 0))));
      at += 4 + block.length + (flags & LZ4.blockChecksum ? 4 : 0);
    }
  });
}

const ZSTD = { magic: 0xfd2fb528, singleSegment: 0x20, checksum: 0x04, repeatedByte: 1 };
/** The window descriptor that stands for the limit. */
const LARGEST_WINDOW = (Math.log2(MAX_EXPANDED_BYTES) - 10) << 3;

function zstd(compressed: Buffer): Buffer {
  return joined((take) => {
    for (let rest = compressed; rest.length > 0; ) {
      const frame = firstZstdFrame(rest);
      new Decompress(take).push(frame, true);
      rest = rest.subarray(frame.length);
    }
  });
}

/**
 * A decoder begins by allocating the window that the frame asks for, which can be 2 GiB (RFC 8878, 3.1.1). Nothing
 * within the limit refers further back than the limit, so this gives a copy of the frame that asks for no more.
 */
function firstZstdFrame(bytes: Buffer): Buffer {
  if (bytes.readUInt32LE() !== ZSTD.magic) throw new Error('no such frame');
  const flags = bytes.readUInt8(4);
  const single = flags & ZSTD.singleSegment ? 1 : 0;
  const sizeAt = 6 - single + ((1 << (flags & 3)) >> 1);
  const size = slice(bytes, sizeAt, flags >> 6 ? 1 << (flags >> 6) : single);
  if (size.reduceRight((sum, byte) => sum * 256 + byte, 0) > MAX_EXPANDED_BYTES) throw new TooLarge();
  let end = sizeAt + size.length;
  for (let last = 0; !last; ) {
    const header = bytes.readUIntLE(end, 3);
    last = header & 1;
    end += 3 + (((header >> 1) & 3) === ZSTD.repeatedByte ? 1 : header >> 3);
  }
  const frame = Buffer.from(slice(bytes, 0, end + (flags & ZSTD.checksum ? 4 : 0)));
  if (!single) frame[5] = Math.min(frame.readUInt8(5), LARGEST_WINDOW);
  return frame;
}

function slice(bytes: Buffer, from: number, length: number): Buffer {
  if (!(from + length <= bytes.length)) throw new RangeError('it ends in the middle of a block');
  return bytes.subarray(from, from + length);
}
