// A sample's end offsets never change, so each frame is a part that is written once.

import type { OffsetFrame } from '../diagnosis/end-offsets';
import { ByteReader, ByteWriter, VarintReader, VarintWriter } from './varints';

export const FRAME = 'frame/';

export function frameParts(frames: readonly OffsetFrame[]): [name: string, pack: () => Buffer][] {
  return frames.map((frame) => [FRAME + frame.time, () => packFrame(frame)]);
}

/** A frame that is missing is left out, which only makes ages near it less exact. */
export function readFrames(times: readonly number[], parts: ReadonlyMap<string, Buffer>): OffsetFrame[] {
  return times.flatMap((time) => {
    const part = parts.get(FRAME + time);
    if (!part) return [];
    const bytes = new ByteReader(part);
    return [readFrame(new VarintReader(() => bytes), time)];
  });
}

export function writeFrame(numbers: VarintWriter, { ends }: OffsetFrame): void {
  numbers.unsigned(ends.length);
  for (const end of ends) numbers.unsigned(Number.isNaN(end) ? 0 : end + 1);
}

export function readFrame(numbers: VarintReader, time: number): OffsetFrame {
  return { time, ends: Float64Array.from(numbers.list(() => (numbers.unsigned() || Number.NaN) - 1)) };
}

function packFrame(frame: OffsetFrame): Buffer {
  const bytes = new ByteWriter();
  writeFrame(new VarintWriter(() => bytes), frame);
  return bytes.bytes();
}
