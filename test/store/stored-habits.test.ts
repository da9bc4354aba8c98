// Every release must read the habits that earlier ones stored. record-habits.ts tells the story that these hold.

import { readManifests } from '../../functions/store/manifest';
import { MemoryTable } from '../../functions/store/memory-table';
import { loadShardState } from '../../functions/store/shard-state';
import { readStatuses } from '../../functions/store/statuses';
import { FORMAT_VERSION } from '../../functions/store/table';
import { plain, readHabitsFixture } from './habits-fixture';

/** Format 1 had no habits. */
const FORMATS = Array.from({ length: FORMAT_VERSION - 1 }, (_, index) => index + 2);

/** A manifest lists its chunks' revisions, so they must be those that were recorded. */
function tableOf(items) {
  const table = new MemoryTable();
  const find = ({ pk, sk }) => items.find((item) => item.pk === pk && item.sk === sk);
  table.getMany = async (keys) => keys.map(find);
  table.query = async (pk) => items.filter((item) => item.pk === pk);
  return table;
}

test.each(FORMATS)('a shard of format %i gives back all that it had learned', async (format) => {
  const stored = readHabitsFixture(format);
  const table = tableOf(stored.items);
  const [manifest] = await readManifests(table);
  const { history } = await loadShardState(table, manifest);
  expect(plain(history)).toEqual(stored.history);
  expect(plain(await readStatuses(table))).toEqual([stored.status]);

  const pastOf = (group: string) => history.groups.get(group).past;
  expect(pastOf('hourly').episodes.map(({ kind }) => kind)).toEqual(Array(4).fill('paused'));
  expect(pastOf('batch').cursors.get('shared').waits[0]).toEqual(Array(8).fill(600));
  expect(pastOf('prompt-1').cursors.get('shared').habits).toMatchObject({ prompt: true });
  expect(pastOf('hung').trail.length).toBeGreaterThan(0);
  expect(Object.keys(manifest.parts)).toContain(`points/${manifest.summary.time}`);
});
