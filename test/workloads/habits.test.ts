// What is learned with no configuration, and what it may not excuse. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { DAY, HOUR } from '../drill/weeks/calendar';
import { faults } from '../drill/weeks/faults';
import { imports, job, openHours } from '../drill/weeks/habits';
import { longWorld, service } from '../drill/weeks/service';
import { actions, pages, plain, SEED, SPARSELY, stirs, told, watch } from './watcher';

const OBSERVE = { mode: 'observe' };

test.each([
  ['checkpointing-sink', 2, 2],
  ['a-timer-for-each-partition', 2, 2],
  ['commits-by-size', 3, 3],
  ['job-every-20-minutes', 1.2, 2],
  ['job-every-90-minutes', 4, 4],
  ['job-of-varying-length', 7, 7],
  ['upstream-transactions', 1, 2],
  ['delay-topic', 7, 3],
  ['sparse-retry-topic', 7, 3],
  ['scaled-to-zero', 7, 5],
  ['long-jobs', 12, 6],
])('%s is a habit after %d hours, and its lag stays exact', (name, learns, lasts) => {
  const { scene, mode } = told(name);
  const watched = watch(scene, { mode }, { every: learns > 3 ? SPARSELY : MINUTE });
  const learning = watched.until(learns * HOUR + 15 * MINUTE);
  const rows = watched.during(lasts * HOUR);

  expect(actions(learning)).not.toContain('restart');
  expect(stirs(rows)).toEqual([]);
  expect(rows.at(-1).habits).not.toEqual([]);
  expect(rows.map((row) => row.lag)).toEqual(rows.map((row) => row.truth.lag));
});

test('a group with nothing unusual about it is said to have no schedule or delay', () => {
  expect(
    watch(plain())
      .until(3 * HOUR)
      .at(-1).habits,
  ).not.toContainEqual(expect.stringMatching(/behind|UTC/));
});

describe('an import at 02:00 each night', () => {
  const scene = plain({ days: 5 });
  const habit = imports(scene, { hour: 2, minutes: 20, times: 2.5 });
  const watched = watch(scene, OBSERVE, { every: SPARSELY });
  let [first, third] = [[], []];
  beforeAll(() => {
    first = watched.until(DAY);
    watched.until(2 * DAY);
    third = watched.until(2 * DAY + 20 * HOUR);
  });

  test('is paged on the first night and not on the third', () => {
    expect(pages(first)).toHaveLength(1);
    expect(stirs(third)).toEqual([]);
  });

  test('is put into words, with its size and its hours', () => {
    const words = /usually up to (\d+) min behind from (0[12]:\d\d) to (0[34]:\d\d) UTC/i;
    expect(third.at(-1).habits).toContainEqual(expect.stringMatching(words));
    const minutes = Number(words.exec(third.at(-1).habits.join())[1]);
    expect(Math.abs(minutes - 40)).toBeLessThan(12);
  });

  test('keeps its true age, while its growth stays under the threshold of the alarm', () => {
    const worst = third.reduce((a, b) => (b.truth.age > a.truth.age ? b : a));
    expect(worst.truth.age).toBeGreaterThan(25 * MINUTE);
    expect(Math.abs(worst.timeLagSeconds - worst.truth.age)).toBeLessThan(SPARSELY);
    expect(Math.max(...third.map((row) => row.growth))).toBeLessThanOrEqual(10_000);
  });

  test('does not excuse one of three times the size, whose page says what is usual', () => {
    watched.untilIt((second) => second > 3 * DAY && habit.justBefore(second));
    scene.nextImport = { longer: 3 };
    const [page] = watched.during(habit.lasts).flatMap((row) => row.messages);

    expect(page?.urgency).toBe('page');
    expect(JSON.stringify(page)).toMatch(/usually up to \d+ min behind/i);
  });
});

test('a night switched off is a habit, which outlasts an outage of the sampler and not a missed morning', () => {
  const scene = plain({ days: 4, load: 0.08, rate: 60 });
  const { opening } = openHours(scene, 7, 19);
  const blind = (second) => second > 2 * DAY + 5 * HOUR && second < 2 * DAY + 9 * HOUR;
  const watched = watch(scene, {}, { every: SPARSELY, blind });
  watched.until(2 * DAY);
  watched.untilIt(opening);
  expect(stirs(watched.rows.filter(({ at }) => at > 2 * DAY))).toEqual([]);

  faults['missed-run'].begin(scene);
  expect(pages(watched.during(35 * MINUTE))).toEqual([expect.stringContaining('no-consumers')]);
  expect(actions(watched.rows)).toEqual([]);
});

test.each([20, 50, 135])('a job every %d minutes is paged when it misses a run, and not before', (minutes) => {
  const scene = plain({ load: 0.06 });
  const { due } = job(scene, { period: minutes * MINUTE });
  const watched = watch(scene, OBSERVE, { every: SPARSELY });
  watched.until(3.5 * minutes * MINUTE);
  watched.untilIt(due);
  expect(watched.rows.at(-1).alarm).toBe(false);

  faults['missed-run'].begin(scene);
  expect(pages(watched.during(30 * MINUTE))).toHaveLength(1);
});

test('one missed run does not excuse another at the same hour of the next day', () => {
  const scene = plain({ days: 3, load: 0.06 });
  job(scene, { period: 3 * HOUR });
  const watched = watch(scene, OBSERVE, { every: 5 * MINUTE });
  const paged = [30, 54].map((hour) => {
    watched.until(hour * HOUR - 10 * MINUTE);
    const { repair } = faults['missed-run'].begin(scene);
    const rows = watched.during(60 * MINUTE);
    repair();
    return pages(rows).length;
  });
  expect(paged).toEqual([1, 1]);
});

test.each([37, 80])('a backlog that has come and gone twice, %d minutes apart, is not paged a third time', (apart) => {
  const scene = plain({ load: 0.3 });
  const watched = watch(scene, OBSERVE);
  watched.until(30 * MINUTE);
  const [first, , third] = [1.9, 2, 1.95].map((extra) => {
    scene.extra = extra;
    scene.world.after(8 * MINUTE, () => (scene.extra = 0));
    return watched.during(apart * MINUTE);
  });

  expect(pages(first)).toHaveLength(1);
  expect(stirs(third)).toEqual([]);
});

// Weeks are sampled every ten minutes, or they would take most of the suite's time.
describe('over a calendar', () => {
  const watchCoarsely = (scene) => watch(scene, OBSERVE, { every: 10 * MINUTE });
  const sceneFrom = (starts, days, load) =>
    service(longWorld(`${starts}/${SEED}`, { starts, days, tick: 60 }), { load, rate: 200, deploys: false });
  const bigImport = { minutes: 60, times: 2.5 };

  test('an import each Tuesday is not paged in its third week, but the same on a Thursday is', () => {
    const scene = sceneFrom('2026-06-08', 18, 0.3);
    imports(scene, { hour: 1, days: [2], ...bigImport });
    const watched = watchCoarsely(scene);
    expect(pages(watched.until(DAY))).toHaveLength(1);
    watched.until(14 * DAY);
    expect(stirs(watched.until(16 * DAY))).toEqual([]);

    imports(scene, { hour: 1, days: [4], ...bigImport });
    expect(pages(watched.until(17 * DAY))).toHaveLength(1);
  });

  test('a weekend switched off is not paged in its third week', () => {
    const scene = sceneFrom('2026-06-05', 18, 0.03);
    openHours(scene, 6, 20, { days: [1, 2, 3, 4, 5] });
    const watched = watchCoarsely(scene);
    expect(pages(watched.until(3 * DAY))).not.toEqual([]);
    watched.until(14 * DAY);
    expect(stirs(watched.until(17 * DAY))).toEqual([]);
  });

  // Each starts three nights before the zone's clocks change.
  describe.each([
    ['forward', 'America/New_York', '2026-03-04'],
    ['back', 'Europe/Berlin', '2026-10-21'],
  ])('when the clocks go %s in %s', (_, zone, starts) => {
    test.each([
      ['an import', 0.3, (scene) => imports(scene, { hour: 21, zone, ...bigImport })],
      ['a night switched off', 0.05, (scene) => openHours(scene, 6, 19, { zone })],
    ])('%s moves with them, and is not paged', (_, load, lay) => {
      const scene = sceneFrom(starts, 6, load);
      lay(scene);
      const watched = watchCoarsely(scene);
      expect(pages(watched.until(3 * DAY))).not.toEqual([]);
      expect(stirs(watched.until(6 * DAY))).toEqual([]);
    });
  });
});
