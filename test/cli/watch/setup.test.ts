import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { subjectOf } from '../../../cli/commands/watch/setup';
import { UsageError } from '../../../cli/common/terminal/errors';
import { scratchFolder } from '../../harness/cleanup';

const bootstrap = ['127.0.0.1:9092'];
const config = join(scratchFolder('subject'), 'lagwarden.yaml');
writeFileSync(
  config,
  `clusters:
  east: { bootstrap: "127.0.0.1:9096", auth: { scram: { secret: kafka/east } } }
  west: { bootstrap: "127.0.0.1:9097" }
groups:
  - { match: billing, cluster: east }
  - { match: ledger, cluster: east }
  - { match: search-old, cluster: west, ignore: true }
  - { match: "search-*", cluster: west }
`,
);

test("--bootstrap takes the place of a configuration's brokers and login, so no secret is asked for", async () => {
  const { connection } = await subjectOf({ config, cluster: 'east', bootstrap });
  expect(connection).toEqual({ name: 'east', bootstrap });
});

test("--group narrows a configuration's rules, and never widens them", async () => {
  const subject = await subjectOf({ config, cluster: 'east', bootstrap, group: ['bill*'] });
  expect(subject.config.groups.map(({ match }) => match)).toEqual(['billing']);
  expect(['billing', 'billboard', 'ledger'].filter(subject.wants)).toEqual(['billing']);
});

test('an ignored group is not read, although a later rule matches it', async () => {
  const { wants } = await subjectOf({ config, cluster: 'west', bootstrap, group: ['search-*'] });
  expect(['search-old', 'search-new'].filter(wants)).toEqual(['search-new']);
});

test('without a configuration, the default of 10,000 records in ten minutes is scaled to the window', async () => {
  const { config } = await subjectOf({ bootstrap, window: 60_000 });
  expect(config.groups).toMatchObject([{ match: '*', windowMs: 60_000, growth: 1_000, mode: 'observe' }]);
});

test.each([
  [{}, 'Give --bootstrap'],
  [{ config }, 'Choose a cluster with --cluster. The configuration has east, west.'],
  [{ config, cluster: 'north' }, 'There is no cluster "north"'],
  [{ config, cluster: 'east', bootstrap, group: ['search-1'] }, 'No rule for the cluster "east" matches'],
  [{ config, cluster: 'west', bootstrap, group: ['search-old'] }, '"search-old" is ignored'],
  [{ config, window: 60_000 }, '--window is for use without --config'],
  [{ bootstrap, cluster: 'east' }, '--cluster names a cluster of --config'],
  [{ bootstrap, every: 100 }, '--every is 100ms. Give at least 1s.'],
  [{ bootstrap, every: 60_000 }, 'A window of 2m holds fewer than 5 samples that are 1m apart'],
])('bad usage is refused with its cause (%#)', async (options, message) => {
  const subject = subjectOf(options);
  await expect(subject).rejects.toThrow(message);
  await expect(subject).rejects.toBeInstanceOf(UsageError);
});
