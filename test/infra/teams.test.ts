import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Lagwarden, Target } from '../../infra';
import { scratchFolder } from '../harness/cleanup';
import { clusters, newStack, Synthesis } from './synthesis';

jest.setTimeout(60_000);

const folder = scratchFolder('teams');

function file(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

test('teams add files, channels and rules after a catch-all', () => {
  const team = file(
    'search.yaml',
    `channels: { search: { emails: search@example.com } }
groups:
  - { match: [search, "search-*"], notify: search, mode: auto }`,
  );
  const stack = newStack();
  const lag = new Lagwarden(stack, 'Lag', { name: 'lag', clusters, include: [team], groups: [{ match: '*' }] });
  const own = Topic.fromTopicArn(stack, 'Own', 'arn:aws:sns:eu-west-1:111122223333:own');
  lag.addChannel('billing', { emails: ['billing@example.com'] });
  lag.addChannel('mail', { topic: own });
  lag.addGroup({ match: 'bill*', notify: ['mail'] });
  const target = Target.eventSourceMapping({ eventSourceMappingId: 'mapping-1' } as never);
  const list = lag.addGroup({
    match: ['pay-*', 'billing'],
    notify: ['billing'],
    mode: 'auto',
    target,
    actions: { restart: {} },
  });

  const deployed = new Synthesis(stack);
  expect(deployed.config.groups.map(({ match, notify }) => `${match} ${notify}`)).toEqual([
    'search search',
    'search-* search',
    'billing billing',
    'bill* mail',
    'pay-* billing',
    '* default',
  ]);
  expect(list).toBe(lag.group('pay-*'));
  expect(lag.channelTopic('mail')).toBe(own);
  expect(deployed.all('AWS::SNS::Subscription').map(({ Properties }) => Properties.Endpoint)).toEqual(
    expect.arrayContaining(['search@example.com', 'billing@example.com']),
  );
  expect(deployed.allowed('Remediator', 'sns:Publish').join()).toMatch(/Channelbilling/);
  const { channelTopicArns } = Object.values(deployed.resources).find((it) => it.Properties?.Step === 'Rules')
    .Properties.Stack;
  expect(Object.keys(channelTopicArns).sort()).toEqual(['billing', 'default', 'mail', 'search']);
  expect(
    Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('search.yaml, line 3: groups.0..mode')),
  ).toHaveLength(1);
});

test("a team's glob may not take a group that the app names, and a channel has one owner", () => {
  file('greedy.yaml', 'channels: { x: {} }\ngroups: [{ match: "b*" }]');
  const stack = newStack();
  const main = file('main.yaml', JSON.stringify({ clusters, include: 'greedy.yaml' }));
  const lag = Lagwarden.fromConfigFile(stack, 'Lag', main);
  expect(() => lag.addChannel('x')).toThrow('channels.x is already a channel');
  expect(() => lag.addChannel('y', { format: 'xml' as never })).toThrow(/^Shop\/Lag: channels.y.format is "xml"/);
  lag.addGroup({ match: 'billing' });
  expect(() => new Synthesis(stack)).toThrow(/Lag: groups\[1\].match is "billing", but "b\*" in .*greedy.yaml, line 2/);
});
