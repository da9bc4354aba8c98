import { logger } from '../../functions/aws/logger';
import { parseConfig } from '../../functions/config/parse';
import { signalIfSurging } from '../../functions/sampling/surge-signal';
import { healthy, shard } from '../reports/examples';

logger.setLogLevel('SILENT');

test.each([
  [1, 'auto', true, true],
  [0, 'auto', true, false],
  [0, 'auto', false, true],
  [0, 'manual', true, true],
  [0, 'observe', true, true],
])('a round sends %i signal in %s mode with early %s and surge %s', async (signals, mode, early, surge) => {
  const target = { ecs: { cluster: 'apps', service: 'shop' } };
  const groups = [{ match: '*', mode, target, actions: { scale: { maxTasks: 8, early } } }];
  const config = parseConfig({ clusters: { main: { bootstrap: 'kafka:9092' } }, groups });
  const signal = jest.fn(async () => undefined);
  await signalIfSurging(signal, config, shard(['billing', 'search'].map((group) => healthy({ group, surge }))));
  expect(signal).toHaveBeenCalledTimes(signals);
});
