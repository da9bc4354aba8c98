import { widgetHtml } from '../../../functions/reports/html/widget';
import { overviewOf } from '../../../functions/reports/overview';
import { deploymentWith, healthy, overloaded, START, shard } from '../examples';

const LAMBDA_REPLY_BYTES = 6 * 1024 * 1024;

function widget(total: number, status: (index: number) => object) {
  const shards = [shard(Array.from({ length: total }, (_, index) => status(index)))];
  const html = widgetHtml(
    overviewOf(deploymentWith().config, { shards, ledgers: new Map(), pauses: [] }, START),
    'light',
  );
  expect(Buffer.byteLength(JSON.stringify(html))).toBeLessThan(LAMBDA_REPLY_BYTES);
  return { html, rows: html.split('<tr class=').slice(1) };
}

test('10,000 groups each get a row and a chart, the worst first', () => {
  const name = (index: number) => `payments-ledger-writer-production-${index}`;
  const { rows } = widget(10_000, (index) => (index >= 9900 ? overloaded : healthy)({ group: name(index) }));
  expect(rows.filter((row) => row.includes('<svg>')).length).toBe(10_000);
  expect(rows.findLastIndex((row) => row.includes('overloaded'))).toBe(99);
});

test('10,000 incidents each get a row, and the worst keep their explanation', () => {
  const { rows } = widget(10_000, (index) =>
    overloaded({ group: `group-${index}`, timeLagSeconds: index, summary: 'Long. '.repeat(200) }),
  );
  expect(rows.length).toBe(10_000);
  expect(rows[0]).toMatch(/group-9999<p>Long.*<svg>/);
  expect(rows.at(-1)).not.toContain('<svg>');
});

test('where even the names do not fit, it says how many groups are left out', () => {
  const { html, rows } = widget(10_000, (index) => healthy({ group: `${'<'.repeat(400)}${index}` }));
  expect(html.slice(-300)).toContain(`No room for another ${(10_000 - rows.length).toLocaleString('en-US')} groups`);
});
