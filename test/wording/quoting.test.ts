import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { printable, shellCommand, shellWord } from '../../functions/wording/quoting';

test('what would move the cursor, break the line or turn the text around is shown instead', () => {
  expect(printable('a\x1b[2J\r\nb\u009b\u202e\u2028größe 🐢')).toBe('a\\u001b[2J\\r\\nb\\u009b\\u202e\\u2028größe 🐢');
});

test('an ordinary word is not quoted', () => {
  expect(shellCommand(['--group', 'billing.v2', "it's"])).toBe("--group billing.v2 'it'\\''s'");
});

test('a real shell reads each quoted word back as it was', () => {
  const awkward = [
    '',
    '$(echo no)',
    '`echo no`',
    '*',
    '~',
    '=ls',
    '#',
    'a b',
    "'",
    '\\',
    '!!',
    "a\n'b\\!",
    '\x1bf',
    '\u202eab',
  ];
  const random = fc.sample(fc.string({ unit: fc.constantFrom(...'ab7é🐢\'"\\$ \n\t!*\u009b') }), {
    seed: 1,
    numRuns: 200,
  });
  const words = [...awkward, ...random];
  const echoed = execFileSync('bash', ['-c', `printf '%s\\0' ${shellCommand(words)}`], { encoding: 'utf8' });
  expect(echoed.split('\0').slice(0, -1)).toEqual(words);
  for (const word of words) expect(printable(shellWord(word))).toBe(shellWord(word));
});
