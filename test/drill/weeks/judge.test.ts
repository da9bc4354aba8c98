import { MINUTE } from '../cases';
import { play } from './play';
import { service } from './service';

/** One scored day, with a hang. */
const story = {
  days: 1,
  learns: 0,
  build: (world) => ({ mode: 'auto', scene: service(world, { load: 0.4, deploys: false }), faults: ['hung-member'] }),
};

/** `answer` is given passes(minutes): whether the true age of the backlog has just passed that. */
function judged(answer) {
  const watchers = ({ scene: { group } }) => {
    let before = 0;
    const decide = () => {
      const said = answer((minutes) => group.timeLag >= minutes * MINUTE && before < minutes * MINUTE);
      before = group.timeLag;
      return { groups: { billing: { page: false, ...said } } };
    };
    return { it: { decide } };
  };
  const { needless, missed, wrongActions, wrongCauses, untreated } = play('hang', story, 1, watchers).it;
  const counts = Object.entries({ needless, missed, wrongActions, wrongCauses, untreated });
  return Object.fromEntries(counts.filter(([, found]) => found.length).map(([kind, found]) => [kind, found.length]));
}

const restart = { action: { type: 'restart' } };

test.each([
  ['cures it in silence', (passes) => passes(3) && restart, {}],
  ['cures it and wakes someone', (passes) => passes(3) && { ...restart, page: true }, { needless: 1 }],
  ['restarts twice', (passes) => (passes(3) || passes(4)) && restart, { wrongActions: 1 }],
  [
    'adds tasks',
    (passes) => passes(3) && { action: { type: 'scale', tasks: 4 }, page: true },
    { wrongActions: 1, untreated: 1 },
  ],
  ['says nothing', () => ({}), { missed: 1, untreated: 1 }],
  ['pages late', (passes) => ({ page: passes(18) }), { missed: 1, untreated: 1 }],
  ['pages twice', (passes) => ({ page: passes(3) || passes(9) }), { needless: 1, untreated: 1 }],
  ['names another cause', (passes) => ({ page: passes(3), diagnosis: 'slowed' }), { wrongCauses: 1, untreated: 1 }],
])('the verdict on a watcher that meets a hang and %s', (_, answer, expected) => {
  expect(judged(answer)).toEqual(expected);
});
