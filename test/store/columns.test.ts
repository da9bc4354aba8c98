import fc from 'fast-check';
import { decodeColumns, encodeColumns } from '../../functions/store/columns';

const roundTrip = (value: unknown) => decodeColumns(encodeColumns(value));

test('any value comes back exactly, whatever else is in its column', () => {
  const leaf = fc.oneof(
    fc.constantFrom(null, true, false, 0, 1000, 123_456, 0.1, 1_800_000_000_000, 1_800_000_060_000.5),
    fc.double().map((value) => value + 0),
    fc.maxSafeInteger(),
    fc.integer({ min: 1e12 - 5, max: 1e13 + 5 }),
    fc.integer().map((value) => value / 100),
    fc.integer().map((value) => value * 1000),
    fc.bigInt(),
    fc.bigInt({ min: -(2n ** 53n), max: 2n ** 53n }),
    fc.string({ unit: 'binary' }),
    fc.constantFrom('', '\ud800', '["a"]', '12'),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value')),
      fc.dictionary(fc.constantFrom('a', 'b', '', '$n', '__proto__'), tie('value'), { noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(fc.array(value), (rows) => {
      expect(roundTrip(rows)).toEqual(rows);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('undefined is treated as JSON treats it', () => {
  expect(JSON.stringify(roundTrip({ a: undefined, b: [undefined] }))).toBe('{"b":[null]}');
});

test('bytes that are cut short are refused', () => {
  expect(() => decodeColumns(encodeColumns([{ lag: 123_456 }]).subarray(0, -1))).toThrow('Stored data');
});
