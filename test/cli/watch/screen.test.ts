import stringWidth from 'string-width';
import { frame } from '../../../cli/commands/watch/screen';
import { subjectOf } from '../../../cli/commands/watch/setup';
import { DryRun } from '../../../functions/remediation/dry-run';
import { parseTraceLine } from '../../../functions/store/trace';

/**
 * The last sample of three minutes. Each group has one member and a topic of four partitions, each of which gets 100
 * records a second; `reads` gives a partition's commit from its end.
 */
async function watched(groups, unreadableFrom = Infinity) {
  const subject = await subjectOf({ bootstrap: ['127.0.0.1:9092'] });
  const engine = new DryRun(subject.config);
  const partitions = [0, 1, 2, 3];
  const samples = Array.from({ length: 19 }, (_, index) => {
    const end = 1_000 * index;
    const offsets = index >= unreadableFrom ? { error: 'LEADER_NOT_AVAILABLE' } : { start: 0, end };
    const group = (reads) => ({
      state: 'Stable',
      committed: { orders: Object.fromEntries(partitions.map((partition) => [partition, reads(end)])) },
      members: [{ id: 'one', host: '192.0.2.1', assigned: { orders: partitions } }],
    });
    const { snapshot } = parseTraceLine(
      JSON.stringify({
        time: new Date(Date.UTC(2026, 2, 2) + index * 10_000),
        cluster: 'main',
        topics: { orders: partitions.map((partition) => ({ partition, ...offsets })) },
        groups: Object.fromEntries(groups.map(([name, reads]) => [name, group(reads)])),
      }),
    );
    return { ...engine.step(snapshot), snapshot, watchedMs: index * 10_000 };
  });
  return (size, index = -1) => frame(subject, samples.at(index), size);
}

const keepsUp = (end) => end;
const readsHalf = (end) => end / 2;

test('the worst group comes first, with its trend, its cause and what would be done', async () => {
  const lines = (
    await watched([
      ['audit', keepsUp],
      ['billing', readsHalf],
    ])
  )();

  expect(lines[0]).toBe('00:03:00 UTC  1 open incident in 2 groups.');
  expect(lines.slice(2, 5).map((line) => line.split(/ {2,}/))).toEqual([
    ['GROUP', 'DIAGNOSIS', 'TREND', 'LAG', 'OLDEST', 'IN', 'OUT', 'MEMBERS', 'WOULD'],
    [
      'billing',
      'overloaded',
      expect.stringMatching(/^[▁-▅].*█$/),
      '36k',
      '1 min 30 s',
      '400/s',
      '200/s',
      '1',
      'scale to 4',
    ],
    ['audit', 'healthy', expect.stringMatching(/^▁+$/), '0', '0 s', '400/s', '400/s', '1'],
  ]);
  expect(lines.slice(5)).toEqual(['', expect.stringMatching(/^billing: /), expect.stringMatching(/^ {2}Not done/)]);
});

test('until a window has passed, diagnoses are called provisional', async () => {
  const lines = await watched([['audit', keepsUp]]);
  expect(lines(undefined, 3)).toContain('Sampling every 10 s. Diagnoses are provisional for another 1 min 30 s.');
  expect(lines().join()).not.toContain('provisional');
});

test('what cannot be read is never drawn as no lag', async () => {
  const lines = (await watched([['audit', keepsUp]], 17))();
  expect(lines[0]).toContain('not everything can be seen');
  expect(lines).toContainEqual(expect.stringContaining('LEADER_NOT_AVAILABLE'));
  expect(lines).toContainEqual(expect.stringMatching(/^audit +unknown +▁+\? +\? +\?/));
});

test.each([
  { rows: 24, columns: 80 },
  { rows: 12, columns: 40 },
])('thirty groups are cut to a terminal of $rows by $columns, and the rest counted', async (size) => {
  const groups = Array.from({ length: 30 }, (_, index) => [`group-${index}`, index % 2 ? keepsUp : readsHalf]);
  const lines = (await watched(groups))(size);

  const rows = lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(stringWidth(line) / size.columns)), 0);
  expect(rows).toBeLessThan(size.rows);
  const listed = lines.filter((line) => /^group-\d+ /.test(line));
  expect(listed[0]).toContain('overloaded');
  expect(lines).toContain(`... and ${30 - listed.length} more groups`);
});
