import { parseConfig } from '../../functions/config/parse';
import { writeDeployment } from '../../functions/store/deployment';
import { Estate } from '../simulator/estate';
import { configFor } from '../simulator/setup';

const SCALE = { group: 'billing', action: 'scale', tasks: 8, execute: true };

// `audit` shares the service of `billing`, and `search` does not.
describe.each(['audit', 'a*t'])('with a rule that matches %s', (match) => {
  test.each([
    ['bill*', 4],
    ['aud*', 4],
    ['?udit', 4],
    ['sea*', 8],
    ['another-*t', 8],
  ])('a scale of billing under a pause of %s leaves %i tasks', async (group, tasks) => {
    const estate = await Estate.with({ actions: ['scale'] });
    const written = configFor(estate.setup, estate.workloads);
    written.groups[1].match = match;
    await writeDeployment(estate.table, { config: parseConfig(written) } as never);
    await estate.pause({ cluster: 'main', group, glob: true });
    const { reason } = await estate.invoke(SCALE);
    expect([reason, estate.workloads.billing.desired]).toEqual([tasks === 4 ? 'paused' : 'scaled', tasks]);
  });
});
