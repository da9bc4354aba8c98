// A shard's items as a file, beside the history and the status that were stored in them.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';

const file = (format: number) => join(__dirname, 'fixtures', `habits-${format}.json.gz`);

/** As plain JSON, which owes nothing to the formats that it checks. */
export function plain(value: unknown) {
  const text = JSON.stringify(value, (_, item) => {
    if (typeof item === 'bigint') return `${item}n`;
    return item instanceof Map || item instanceof Float64Array ? [...item] : item;
  });
  return JSON.parse(text);
}

export function writeHabitsFixture(format: number, items, stored: object) {
  const encoded = items.map((item) => ({ ...item, body: Buffer.from(item.body).toString('base64') }));
  writeFileSync(file(format), gzipSync(JSON.stringify({ items: encoded, ...plain(stored) })));
}

export function readHabitsFixture(format: number) {
  const { items, ...stored } = JSON.parse(gunzipSync(readFileSync(file(format))).toString());
  return { items: items.map((item) => ({ ...item, body: Buffer.from(item.body, 'base64') })), ...stored };
}
