import { emptyHistory } from '../../functions/diagnosis/history';
import { packHistory, unpackHistory } from '../../functions/store/history-format';

test('episodes, waits and habits come back, and equal waits share one list', () => {
  const time = 1_800_000_000_000;
  const waits = [
    [0, 0],
    [600, 590],
    [0, 0],
  ];
  const orders = { committed: [1n, 2n, 3n], movedAt: [time, time, time], seenMoving: true, leftover: false };
  const past = {
    readAt: time,
    cursors: new Map([['orders', { ...orders, waits, habits: { prompt: true, delayMs: 300_000 } }]]),
    episodes: [{ kind: 'off', start: time - 9000, resumedAt: time - 5000, end: time, peakMs: 4000, usualMs: 0 }],
    points: [],
    trail: [],
  };
  const history = { ...emptyHistory(), groups: new Map([['billing', { verdict: { diagnosis: 'healthy' }, past }]]) };
  const { head, frames } = packHistory(history);
  const back = unpackHistory(head, new Map([...frames].map(([name, bytes]) => [name, bytes()])));
  expect(back).toEqual(history);
  const lists = back.groups.get('billing').past.cursors.get('orders').waits;
  expect(lists[0]).toBe(lists[2]);
});
