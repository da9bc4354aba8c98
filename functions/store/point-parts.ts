// A group's point never changes once it is made. So a sample that many groups remember is a part that is written once,
// and the head holds only its time.

import type { History, Point } from '../diagnosis/history';
import { decodeColumns, encodeColumns } from './columns';

export const POINTS = 'points/';
/** A part costs a write unit and a line in every manifest. The points of fewer groups cost less in the head. */
const LEAST_GROUPS = 50;

type Row = { readonly group: string; readonly point: Point };

/** A number is the time of the part that has the point. */
export type StoredPoint = Point | number;

export function pointParts(groups: History['groups']): {
  parts: [name: string, pack: () => Buffer][];
  stored: (point: Point) => StoredPoint;
} {
  const counts = new Map<number, number>();
  for (const { past } of groups.values())
    for (const { time } of past?.points ?? []) counts.set(time, (counts.get(time) ?? 0) + 1);
  const shared = new Set([...counts].flatMap(([time, count]) => (count >= LEAST_GROUPS ? [time] : [])));
  const rowsAt = (time: number): Row[] =>
    [...groups].flatMap(([group, { past }]) => {
      const point = past?.points.findLast((each) => each.time === time);
      return point ? [{ group, point }] : [];
    });
  return {
    parts: [...shared].map((time) => [POINTS + time, () => encodeColumns(rowsAt(time))]),
    stored: (point) => (shared.has(point.time) ? point.time : point),
  };
}

/** The points of a missing part are left out, as if that sample had not been taken. */
export function pointReader(
  parts: ReadonlyMap<string, Buffer>,
): (group: string, stored: readonly StoredPoint[]) => Point[] {
  const byPart = new Map<string, Map<string, Point>>();
  for (const [name, bytes] of parts) {
    if (name.startsWith(POINTS))
      byPart.set(name, new Map(decodeColumns<Row[]>(bytes).map(({ group, point }) => [group, point])));
  }
  return (group, stored) =>
    stored.flatMap((point) => (typeof point === 'number' ? (byPart.get(POINTS + point)?.get(group) ?? []) : point));
}
