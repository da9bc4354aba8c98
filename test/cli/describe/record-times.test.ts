import fc from 'fast-check';
import { RecordTimes } from '../../../cli/commands/describe/record-times';

const NOW = 1_800_000_000_000;

/** A log whose records are stamped so, as ListOffsets shows it. A hole is an offset that compaction has removed. */
async function search(stamps, offsets, answers = () => true) {
  const times = new RecordTimes();
  const head = { offset: BigInt(stamps.length), time: NOW };
  const searches = offsets.map((offset) => times.want('orders', 0, BigInt(offset), head));
  let rounds = 0;
  await times.settle(async (requests) => {
    rounds++;
    return requests
      .filter(() => answers(rounds))
      .map((request) => {
        const offset = stamps.findIndex((stamp) => stamp >= request.at);
        return offset < 0 ? request : { ...request, found: { offset: BigInt(offset), timestamp: stamps[offset] } };
      });
  });
  return { searches, rounds };
}

const offsetsIn = (stamps, picks) => picks.map((pick) => pick % stamps.length);
const picks = fc.array(fc.nat(), { minLength: 1 });

test('finds each record to the second, however bursty or idle the log', async () => {
  const pause = fc.oneof(fc.constant(0), fc.nat(50), fc.nat(60_000), fc.nat(7 * 86_400_000));
  const pauses = fc.array(pause, { minLength: 1, maxLength: 300, size: 'max' });
  const property = fc.asyncProperty(pauses, picks, async (gaps, picked) => {
    let time = NOW;
    const stamps = gaps.map((gap) => (time -= gap)).reverse();
    const offsets = offsetsIn(stamps, picked);
    const { searches, rounds } = await search(stamps, offsets);
    for (const [index, { time, isSettled }] of searches.entries()) {
      expect(isSettled).toBe(true);
      expect(Math.abs(time - stamps[offsets[index]])).toBeLessThanOrEqual(1_000);
    }
    expect(rounds).toBeLessThan(60);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a steady log takes two rounds', async () => {
  const stamps = Array.from({ length: 36_000 }, (_, offset) => NOW - 3_600_000 + offset * 100);
  expect((await search(stamps, [1_234, 20_000, 35_000])).rounds).toBe(2);
});

test("it ends whatever the producers' clocks did", async () => {
  const stamp = fc.oneof(fc.integer({ min: -1, max: 5 }), fc.integer({ min: NOW - 10 ** 9, max: NOW + 10 ** 9 }));
  const property = fc.asyncProperty(fc.array(stamp, { minLength: 1 }), picks, async (stamps, picked) => {
    const { rounds } = await search(stamps, offsetsIn(stamps, picked), (round) => round <= 100);
    expect(rounds).toBeLessThan(100);
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test('where compaction removed all before it, the oldest record left is the one', async () => {
  const { searches } = await search([undefined, undefined, undefined, NOW - 5_000, NOW - 10], [1]);
  expect(searches[0]).toMatchObject({ time: NOW - 5_000, isExact: true });
});

test('when the answers stop, what is known stays, unsettled', async () => {
  const stamps = [NOW - 90_000, NOW - 80_000, NOW - 5_000];
  expect((await search(stamps, [1], () => false)).searches[0]).toMatchObject({ time: undefined, isSettled: false });
  const { searches } = await search(stamps, [1], (round) => round === 1);
  expect(searches[0]).toMatchObject({ time: NOW - 90_000, isSettled: false });
});
