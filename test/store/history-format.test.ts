import fc from 'fast-check';
import { packHistory, unpackHistory } from '../../functions/store/history-format';
import { episodeAt, historyOf, NOW, pointAt, withPast } from './histories';

function roundTrip(history, lost = (_name: string) => false) {
  const { head, parts } = packHistory(history);
  return unpackHistory(head, new Map([...parts].flatMap(([name, pack]) => (lost(name) ? [] : [[name, pack()]]))));
}

const namesOf = (history) => [...packHistory(history).parts.keys()];
const newParts = (before, after) => namesOf(after).filter((name) => !namesOf(before).includes(name));

test.each([0, 1, 200])('the history of %i groups comes back whole', (groups) => {
  expect(roundTrip(historyOf(groups))).toEqual(historyOf(groups));
});

test('fields that storage has never heard of come back too', () => {
  const history = withPast(historyOf(60), 'group-3', {
    movedInAt: NOW - 0.25,
    trouble: { at: [1, 2], offset: 2n ** 62n, topic: 'é' },
    points: [{ ...pointAt(NOW, 1), share: 1 / 3 }],
  });
  history.groups.get('group-4').verdict.more = [{ diagnosis: 'stalled', since: NOW }];
  expect(roundTrip(history)).toEqual(history);
});

test('any commits come back, near the end of their log or nowhere near it', () => {
  const offset = fc.oneof(fc.bigInt(4000n, 6000n), fc.bigInt(0n, 2n ** 34n), fc.bigInt(0n, 2n ** 63n - 1n));
  const commits = fc.array(fc.option(offset, { nil: undefined }), { maxLength: 5 });
  fc.assert(
    fc.property(fc.array(fc.tuple(commits, commits), { maxLength: 6 }), (groups) => {
      const history = historyOf(groups.length);
      for (const [index, [committed, earlier]] of groups.entries()) {
        const { past } = history.groups.get(`group-${index}`);
        past.cursors.get('orders').committed = committed;
        past.trail = [{ time: NOW - 60_000, committed: new Map([['orders', earlier]]) }];
      }
      expect(roundTrip(history)).toEqual(history);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('equal waits come back as one list', () => {
  const { groups } = roundTrip(historyOf(5));
  expect(new Set([...groups.values()].flatMap(({ past }) => past.cursors.get('orders').waits)).size).toBe(2);
});

describe('among 200 groups', () => {
  const history = historyOf(200);

  test('a cold start, and another order of the groups, call for no new part', () => {
    const reread = roundTrip(history);
    expect(newParts(history, { ...reread, groups: new Map([...reread.groups].reverse()) })).toEqual([]);
  });

  test("an episode that ends rewrites one small part of all the groups' episodes", () => {
    const episodes = [...history.groups.get('group-7').past.episodes.slice(1), episodeAt(NOW - 3_600_000)];
    const next = withPast(history, 'group-7', { episodes });
    const [name, ...others] = newParts(history, next);
    expect(others).toEqual([]);
    expect(packHistory(next).parts.get(name)().length).toBeLessThan(8_000);
    expect(roundTrip(next)).toEqual(next);
  });

  test('a lost part takes only what it held', () => {
    const names = namesOf(history);
    const lost = ['frame/', 'points/', 'episodes/'].map((kind) => names.find((name) => name.startsWith(kind)));
    const { ends, groups } = roundTrip(history, (name) => lost.includes(name));
    expect(ends.frames).toEqual(history.ends.frames.slice(1));
    const bereft = [...groups.keys()].filter((group) => !groups.get(group).past.episodes);
    expect(bereft.length).toBeGreaterThan(0);
    expect(bereft.length).toBeLessThanOrEqual(10);
    for (const [group, { past }] of history.groups) {
      const episodes = bereft.includes(group) ? undefined : past.episodes;
      expect(groups.get(group).past).toEqual({ ...past, points: past.points.slice(1), episodes });
    }
  });
});
