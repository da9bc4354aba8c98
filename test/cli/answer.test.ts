import { answerTo } from '../../cli/common/traces/answer';
import { healthy, shard } from '../reports/examples';

test("the answer to a sample gives each group's habits, as a list even when there is none", () => {
  const habits = ['usually up to 48 min behind from 02:00 to 04:30 UTC'];
  const status = shard([healthy({ group: 'import', habits }), healthy({ group: 'search' })]);
  expect(answerTo({ status, decisions: new Map(), resized: new Map(), messages: [] })).toMatchObject({
    groups: { import: { habits }, search: { habits: [] } },
  });
});
