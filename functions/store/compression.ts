import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { decodeColumns, encodeColumns } from './columns';
import { decodeJson, encodeJson } from './json';
import { isLanes } from './lanes';

/** Brotli's default of 11 takes seconds for a megabyte. Below 4 it gives all lanes one code, which wastes them. */
const QUALITY = 5;

export function compress(bytes: Uint8Array): Buffer {
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: QUALITY } });
}

export function decompress(bytes: Uint8Array): Buffer {
  return brotliDecompressSync(bytes);
}

export function packJson(value: unknown): Buffer {
  return compress(encodeJson(value));
}

/** For a value with many like rows. Only an item of format 2 or later may hold it. */
export function packColumns(value: unknown): Buffer {
  return compress(encodeColumns(value));
}

/** Reads what `packJson` or `packColumns` made. */
export function unpackJson<T>(bytes: Uint8Array): T {
  const body = decompress(bytes);
  return isLanes(body) ? decodeColumns<T>(body) : decodeJson<T>(body);
}
