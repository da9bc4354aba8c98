// Configurations that are costly to check. The work is counted, not timed.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { readConfigFile } from '../../functions/config/file';
import { parseConfig } from '../../functions/config/parse';
import { RuleIndex } from '../../functions/config/rule-index';
import type { Rule } from '../../functions/model/config';
import { globMatches, ruleFor } from '../../functions/model/matching';
import { scratchFolder } from '../harness/cleanup';

jest.mock('../../functions/model/matching', () => {
  const real = jest.requireActual('../../functions/model/matching');
  return { ...real, globMatches: jest.fn(real.globMatches) };
});

const clusters = { main: { bootstrap: 'b:9092' } };
const some = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index));
const textOf = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 7 });

function byDefinition([letter, ...glob]: string[], text: string[]): boolean {
  if (letter === undefined) return text.length === 0;
  if (letter === '*') return some(text.length + 1, (from) => text.slice(from)).some((rest) => byDefinition(glob, rest));
  return text.length > 0 && (letter === '?' || letter === text[0]) && byDefinition(glob, text.slice(1));
}

test('a glob matches just what its definition says', () => {
  for (const letters of [['a', '1'], ['😀', '\n'], ...[...'$()+.[\\]^{|}-/'].map((letter) => ['a', letter])]) {
    const property = fc.property(textOf(...letters, '*', '?'), textOf(...letters), (glob, text) => {
      expect(globMatches(glob, text)).toBe(byDefinition([...glob], [...text]));
    });
    fc.assert(property, { seed: 3, numRuns: 300 });
  }
});

test('the index finds the rule that trying each in turn finds', () => {
  const property = fc.property(fc.array(textOf('a', 'b', '😀', '*', '?')), textOf('a', 'b', '😀'), (matches, group) => {
    const groups = matches.map(
      (match) => ({ id: `c/${match}`, cluster: 'c', match, pattern: /[*?]/.test(match), actions: {} }) as Rule,
    );
    expect(new RuleIndex(groups).forGroup('c', group)).toBe(ruleFor({ groups } as never, 'c', group));
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test('long globs that are nearly alike are not compared pair by pair, and a covered one is still found', () => {
  const groups = some(600, (index) => ({ match: `*${'a'.repeat(200)}-${index}-*` }));
  jest.mocked(globMatches).mockClear();
  expect(parseConfig({ clusters, groups }).groups).toHaveLength(600);
  expect(jest.mocked(globMatches).mock.calls.length).toBeLessThan(600);
  const covered = { match: `b${'a'.repeat(200)}-599-b` };
  expect(() => parseConfig({ clusters, groups: [...groups, covered] })).toThrow('in groups[599] matches first');
});

test('globs and names that would take minutes to compare are refused, with the limit', () => {
  const globs = some(600, (index) => ({ match: `*b${'a?'.repeat(110)}${[...String(1000 + index)].join('?')}*` }));
  const names = some(50, (index) => ({ match: `ba0123456789${'a'.repeat(32_000)}${index}` }));
  expect(() => parseConfig({ clusters, groups: [...globs, ...names] })).toThrow('the limit of 3 billion steps');
});

describe('a long value that aliases repeat', () => {
  const file = join(scratchFolder('size'), 'lagwarden.yaml');
  const read = (value: string, rules: number, key: string) => {
    const groups = some(rules, (index) => `- { match: g${index}, ${key} }\n`).join('');
    writeFileSync(file, `clusters: { main: { bootstrap: b } }\nx-long: &long ${value}\ngroups:\n${groups}`);
    return readConfigFile(file);
  };
  const service = 'target: { ecs: { cluster: apps, service: *long } }';

  test('is read', () => expect(read('a'.repeat(1e6), 10, service).groups).toHaveLength(10));

  test('is refused before it fills the memory', () => {
    expect(() => read('a'.repeat(1e6), 140, service)).toThrow('has more text than the limit of 128 MB');
    expect(() => read('a '.repeat(5e5), 11, 'topics: *long')).toThrow('or 5 million words');
  });
});
