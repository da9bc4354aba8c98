// The schema holds each default. Whatever repeats one is checked against it here.

import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import ts from 'typescript';
import { duration } from '../../functions/fields';
import { DAY, HOUR, MINUTE, SECOND } from '../../functions/model/time';
import { GENERATED_PAGES, regenerated } from './generated';
import { keysOf } from './keys';
import { read } from './manual';

const UNITS = { seconds: SECOND, minutes: MINUTE, hours: HOUR, days: DAY };

const SECTIONS = {
  LagwardenProps: '',
  ClusterProps: 'clusters',
  ChannelProps: 'channels',
  PrometheusProps: 'prometheus',
  GroupProps: 'groups',
  CeilingProps: 'groups.ceiling',
  TimeoutsProps: 'groups.timeouts',
  EcsServiceOptions: 'groups.target.ecs',
  ScaleProps: 'groups.actions.scale',
  ParameterProps: 'groups.actions.boost',
  StandbyProps: 'groups.actions.catchUp.standby',
  DeadLetterProps: 'groups.actions.deadLetter',
  SkipProps: 'groups.actions.skip',
};

/** These props differ from their keys on purpose. */
const RENAMED = { logRetentionDays: 'logRetention' };
const OWN_DEFAULT = ['LagwardenProps.name'];

/** Each `@default`, by interface and prop. */
const tags = new Map<string, string>();
for (const file of ['infra/props.ts', 'infra/prometheus-props.ts', 'infra/group-props.ts', 'infra/target.ts']) {
  const { statements } = ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest, true);
  for (const { name, members } of statements.filter(ts.isInterfaceDeclaration)) {
    for (const member of members) {
      const text = ts.getJSDocTags(member).find(({ tagName }) => tagName.text === 'default')?.comment;
      if (text) tags.set(`${name.text}.${member.name.getText()}`, String(text).replace(/\s+/g, ' '));
    }
  }
}

function agrees(tag: string, fallback: string): boolean {
  const typed = /^`([^`]*)`$/.exec(fallback)?.[1];
  // Words may differ, unless they give a figure.
  if (typed === undefined) return tag.startsWith('- ') && (!/\d|window/.test(fallback) || tag === `- ${fallback}`);
  const [, unit, amount] = /^Duration\.(\w+)\((\d+)\)$/.exec(tag) ?? [];
  if (unit) return Number(amount) * UNITS[unit] === duration().parse(typed);
  const [, period] = tag.split('RetentionDays.');
  return typed === (period ? String(RetentionDays[period]) : tag.replace(/[[\]']/g, ''));
}

test("each @default of the construct's props is the schema's", () => {
  const props = Object.entries(SECTIONS).flatMap(([type, path]) =>
    keysOf(path).map(({ name, fallback }) => ({ prop: `${type}.${RENAMED[name] ?? name}`, fallback })),
  );
  const compared = props.filter(({ prop, fallback }) => fallback && tags.has(prop) && !OWN_DEFAULT.includes(prop));
  expect(compared.length).toBeGreaterThan(35);
  expect(compared.filter(({ prop, fallback }) => !agrees(tags.get(prop), fallback))).toEqual([]);
});

test.each(['cooldown', 'perDay'])("the @default of %s gives each action's", (key) => {
  const each = keysOf('groups.actions').map(({ name }) => {
    const { fallback } = keysOf(`groups.actions.${name}`).find((limit) => limit.name === key);
    return `${fallback.replaceAll('`', '')} for ${name}`;
  });
  expect(tags.get(`LimitProps.${key}`)).toBe(`- ${each.join(', ')}`);
});

test('lagwarden.yaml shows the defaults', () => {
  const shown = keysOf('groups').filter(({ name }) => ['growth', 'window', 'maxTimeLag'].includes(name));
  for (const { name, fallback } of shown) expect(read('lagwarden.yaml')).toContain(`${name}: ${fallback.slice(1, -1)}`);
  expect(shown).toHaveLength(3);
});

test.each(GENERATED_PAGES)('the lists of %s are as `npm run docs` writes them', (page) => {
  expect(read(page)).toContain('<!-- generated: ');
  expect(read(page)).toBe(regenerated(read(page)));
});
