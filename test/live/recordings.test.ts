// What the live tests recorded on real brokers, replayed against the same expectations.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseConfig } from '../../functions/config/parse';
import { DryRun } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';
import { configFor, OF_FAILING_CLIENTS, ON_ONE_BROKER, ON_THREE_BROKERS, type Shape } from './shapes';
import { expectRightVerdicts } from './verdict';

const SHAPES = [...ON_ONE_BROKER, ...OF_FAILING_CLIENTS, ...ON_THREE_BROKERS];

function replay(shape: Shape) {
  const engine = new DryRun(parseConfig(configFor(shape)));
  return readFileSync(join(__dirname, 'fixtures', `${shape.name}.jsonl`), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => parseTraceLine(line))
    .map(({ snapshot, services }) => engine.step(snapshot, services));
}

test.each(SHAPES)('$name gets the right diagnosis, page and action', (shape) => {
  expectRightVerdicts(shape, replay(shape));
});
