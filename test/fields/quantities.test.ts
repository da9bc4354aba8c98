import fc from 'fast-check';
import { parseBroker } from '../../functions/fields/brokers';
import { formatDuration, parseCount, parseDuration } from '../../functions/fields/quantities';

describe('a duration', () => {
  test.each([
    '10m',
    '10M',
    '10 min',
    '10 Minutes',
    ' 10mins ',
    '10\u00a0min',
    '600s',
    '600,000 ms',
    '9m 60s',
    'PT10M',
    '１０ｍ',
  ])('%j is ten minutes', (text) => expect(parseDuration(text)).toBe(600_000));

  test.each([
    ['0', 0],
    ['1.1s', 1100],
    ['0.05ms', 0.05],
    ['1h30m', 5_400_000],
    ['P1DT2H', 93_600_000],
  ])('%j is %d ms', (text, ms) => expect(parseDuration(text)).toBe(ms));

  test.each([
    ['600', 'has no unit'],
    ['10 months', 'has the unknown unit "months"'],
    ['P1M', 'is not a duration'],
    ['-5m', 'is not a duration'],
    ['1h30', 'is not a duration'],
    ['10:00', 'is not a duration'],
    ['1,5h', 'has a decimal comma'],
    ['1.500s', 'could have a decimal point or a thousands separator'],
  ])('%j %s', (text, why) => expect(() => parseDuration(text)).toThrow(why));

  test('reads back as it was formatted', () => {
    const property = fc.property(fc.nat(2 ** 31), (ms) => parseDuration(formatDuration(ms)) === ms);
    fc.assert(property, { seed: 1 });
  });
});

describe('a count', () => {
  test.each([
    '10000',
    '10,000',
    '10 000',
    '10\u202f000',
    "10'000",
    '10_000',
    '10k',
    '10 K',
    '0.01M',
    '1e4',
    '1.0E+04',
    '10000.0',
    '+10000',
  ])('%j is ten thousand', (text) => expect(parseCount(text)).toBe(10_000));

  test.each([
    ['1.1k', 1100],
    ['1.000.000', 1_000_000],
    ['1,00,000', 100_000],
  ])('%j is %d', (text, count) => expect(parseCount(text)).toBe(count));

  test.each([
    ['10.000', 'could have a decimal point or a thousands separator'],
    ['10m', 'could be minutes or millions'],
    ['1,5k', 'has a decimal comma'],
    ['2.5', 'is not a whole number'],
    ['10%', 'is not a number'],
    ['0x10', 'is not a number'],
  ])('%j %s', (text, why) => expect(() => parseCount(text)).toThrow(why));
});

describe('a broker', () => {
  test.each([
    ['B-1.Example.com:9098', 'b-1.example.com:9098'],
    ['SASL_SSL://kafka:9093', 'kafka:9093'],
    ['kafka', 'kafka:9092'],
    ['[::1]:9092', '[::1]:9092'],
  ])('%s is %s', (text, broker) => expect(parseBroker(text)).toBe(broker));

  test.each(['9092', 'kafka:', 'kafka:0', 'kafka:70000', '$BROKERS', 'user:secret@kafka:9092'])(
    '%s is refused',
    (text) => expect(() => parseBroker(text)).toThrow(/host and a port|port outside/),
  );
});
