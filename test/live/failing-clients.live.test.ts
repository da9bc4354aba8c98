import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { LONGEST_PLAY_MS, play } from './play';
import { OF_FAILING_CLIENTS } from './shapes';
import { expectRightVerdicts } from './verdict';

let kafka: LocalKafka;

beforeAll(async () => {
  kafka = await startKafka();
}, LONGEST_PLAY_MS);

afterAll(() => kafka?.stop());

test.concurrent.each(OF_FAILING_CLIENTS)(
  '$name gets the right diagnosis, page and action',
  async (shape) => expectRightVerdicts(shape, await play(kafka, shape)),
  LONGEST_PLAY_MS,
);
