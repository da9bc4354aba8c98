import { endsOfTopics, joinedEnds } from '../../functions/store/joined-ends';

/** One partition, whose end is the time in seconds. */
function shard(topic: string, seconds: number[]) {
  const column = { slot: 0, since: seconds[0] * 1000, base: 0n, start: 0n, trims: 0, marks: [] };
  return {
    topics: new Map([[topic, { seenAt: seconds.at(-1) * 1000, columns: [column] }]]),
    frames: seconds.map((second) => ({ time: second * 1000, ends: Float64Array.of(second) })),
  };
}

function endsOf({ topics, frames }, topic: string) {
  return frames.map(({ time, ends }) => [time / 1000, ends[topics.get(topic).columns[0].slot]]);
}

const exact = (...seconds: number[]) => seconds.map((second) => [second, second]);

test("another shard's ends are read off at the newest shard's moments, and never guessed beyond its last", () => {
  const joined = joinedEnds([shard('a', [0, 60, 120]), shard('b', [20, 80, 140])], 60_000);
  expect(endsOf(joined, 'b')).toEqual(exact(20, 80, 140));
  expect(endsOf(joined, 'a')).toEqual([...exact(20, 80), [140, Number.NaN]]);
});

test('what only one shard watched is kept for it, and stays unknown for the other', () => {
  const joined = joinedEnds([shard('a', [0, 60, 120, 180, 240, 300]), shard('b', [0, 300, 301])], 60_000);
  expect(endsOf(joined, 'a').slice(0, 6)).toEqual(exact(0, 60, 120, 180, 240, 300));
  expect(endsOf(joined, 'b').filter(([, end]) => !Number.isNaN(end))).toEqual(exact(0, 300, 301));
});

test.each([
  ['has watched it longer', [0, 60, 120, 180, 240, 300, 360], 0],
  ['still watches it', [0, 60], 310_000],
])('a topic of two shards is taken from the one that %s', (_, seconds, since) => {
  const joined = joinedEnds([shard('a', seconds), shard('a', [310, 370])], 60_000);
  expect(joined.topics.get('a').columns[0].since).toBe(since);
});

test("a slot's earlier log is left behind", () => {
  const ends = shard('a', [0, 60, 120]);
  ends.topics.get('a').columns[0].since = 60_000;
  expect(endsOf(endsOfTopics(ends, new Set(['a'])), 'a')).toEqual([[0, Number.NaN], ...exact(60, 120)]);
});
