import { Lagwarden } from '../../infra';
import { CLUSTER_ARN, clusters, fromFile, newStack, type Synthesis } from './synthesis';

const msk = { main: { ...clusters.main, auth: { iam: { clusterArn: CLUSTER_ARN } } } };

test('a rule that ignores adds no resource, graph or grant, whatever else it holds', () => {
  const ignoring = {
    match: 'clickstream',
    ignore: true,
    mode: 'auto',
    target: { ecs: { cluster: 'apps', service: 'clickstream' } },
    actions: { scale: { maxTasks: 8, early: true }, skip: { dropTolerant: ['clicks'], whenOlderThan: '15m' } },
  };
  const without = fromFile({ clusters: msk, groups: [{ match: '*' }] });
  const added = fromFile({ clusters: msk, groups: [ignoring, { match: '*' }] });
  const derived = (synthesis: Synthesis) =>
    ['IAM::Policy', 'CloudWatch::Dashboard', 'CloudWatch::Alarm'].map((type) => synthesis.all(`AWS::${type}`));

  expect(Object.keys(added.resources)).toEqual(Object.keys(without.resources));
  expect(derived(added)).toEqual(derived(without));
  expect(added.config.groups[0]).toMatchObject({ match: 'clickstream', ignore: true });
});

test('with no other rule, the dashboard has no empty list of alarms', () => {
  const dashboard = fromFile({ clusters, groups: [{ match: '*', ignore: true }] }).one('AWS::CloudWatch::Dashboard');
  const lists = JSON.parse(dashboard.Properties.DashboardBody).widgets.filter(({ type }) => type === 'alarm');
  expect(lists.map(({ properties }) => properties.title)).toEqual(['Lagwarden itself']);
});

test('asking for its alarms or metrics says why there are none', () => {
  const group = new Lagwarden(newStack(), 'Lag', { clusters }).addGroup({ match: 'test-*', ignore: true });
  expect(() => group.growthAlarm).toThrow('Shop/Lag: the rule "test-*" has ignore: true, so it has no alarm.');
  expect(() => group.metricLag()).toThrow('so it has no metric.');
});
