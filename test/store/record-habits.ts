// Records a shard that has learned habits, which takes longer than a run on a real broker can. It has enough groups for
// their points to be parts, and ends in the middle of an hourly pause, with one group hung.

import { HOUR, MINUTE } from '../../functions/model/time';
import { FORMAT_VERSION } from '../../functions/store/table';
import { every, pausing, ScriptedEstate, SECOND } from '../sampling/scripted-estate';
import { writeHabitsFixture } from './habits-fixture';

const END = 5 * HOUR + 7 * MINUTE;

async function record(): Promise<void> {
  const estate = new ScriptedEstate({
    hourly: pausing(9 * MINUTE),
    batch: every(10 * MINUTE, 17 * SECOND),
    hung: (ms) => Math.min(ms, END - 12 * MINUTE),
    ...Object.fromEntries([...Array(50).keys()].map((n) => [`prompt-${n}`, every(5 * SECOND, 97 * n)])),
  });
  await estate.play(0, END, [0]);
  estate.advance();
  const sampler = estate.newSampler();
  const status = await estate.round(0, sampler);
  const items = [...(await estate.table.query('shard')), ...(await estate.table.query('shard/main/0-of-1'))];
  writeHabitsFixture(FORMAT_VERSION, items, { history: sampler.warm.history, status });
  console.log(`Recorded ${items.length} items.`);
}

record();
