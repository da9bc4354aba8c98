import { parse } from 'yaml';
import { estimate } from '../../cli/commands/check/patterns';
import { costLines } from '../../cli/commands/check/summary';
import { starterConfig } from '../../cli/commands/init/starter';
import { parseConfig } from '../../functions/config/parse';
import { blueprint } from '../../infra/blueprint/blueprint';

function priced(groups: object[], given?: number) {
  const config = parseConfig({ clusters: { main: { bootstrap: 'a' } }, groups });
  const cost = estimate(config, blueprint(config), 24, given);
  return { ...cost, text: costLines(cost, config).join('\n') };
}

const ALL = { match: '*', metrics: 'groups' };

test('with no count, a pattern has a price for each group, by which the total grows', () => {
  const { dollars, patterns, text } = priced([{ match: 'billing' }, { match: 'test-*', ignore: true }, ALL]);
  expect(patterns).toEqual([{ rule: 'main/*', groups: null, dollarsPerGroup: expect.closeTo(4 * 0.3, 1) }]);
  expect(text).toMatch(/main\/\* has no count of groups.*Add \$1\.21 for each group/);
  const counted = priced([{ match: 'billing' }, { ...ALL, expectedGroups: 30 }]);
  expect(counted.dollars).toBeCloseTo(dollars + 30 * patterns[0].dollarsPerGroup, 1);
  expect(counted.text).not.toContain('no count');
});

test('each pattern has its own count, and --groups replaces them all', () => {
  const groups = [
    { match: 'a-*', expectedGroups: 2 },
    { ...ALL, expectedGroups: 8 },
  ];
  expect(priced(groups)).toMatchObject({ assuming: { groupsPerPattern: 5 }, patterns: [{ groups: 2 }, { groups: 8 }] });
  expect(priced(groups, 7)).toEqual(priced(groups.map((rule) => ({ ...rule, expectedGroups: 7 }))));
});

test('init writes the count that it found', () => {
  const idle = { members: [], committed: new Map() };
  const snapshot = { topics: new Map(), groups: new Map(['a', 'b', 'c'].map((id) => [id, idle])) };
  const { text } = starterConfig({ name: 'main', bootstrap: ['a:9092'] } as never, snapshot as never);
  expect(priced(parse(text).groups).patterns).toMatchObject([{ groups: 3 }]);
});
