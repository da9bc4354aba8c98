// What a user writes outranks what is learned. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { HOUR } from '../drill/weeks/calendar';
import { faults } from '../drill/weeks/faults';
import { job } from '../drill/weeks/habits';
import { actions, causes, pages, plain, settled, stirs, watch } from './watcher';

describe('a backlog that recurs every 70 minutes', () => {
  function fourthTime(rule) {
    const scene = plain({ load: 0.3 });
    const watched = settled(scene, { mode: 'observe', ...rule });
    return [1, 2, 3, 4].map(() => {
      scene.extra = 2;
      scene.world.after(15 * MINUTE, () => (scene.extra = 0));
      return watched.during(70 * MINUTE);
    })[3];
  }

  test('is a habit by default', () => {
    expect(stirs(fourthTime({}))).toEqual([]);
  });

  // Ten minutes is also the default of maxTimeLag.
  test.each([{ maxTimeLag: '10m' }, { ceiling: { lag: 1_000_000, for: '2m' } }])('is paged under %j', (rule) => {
    expect(pages(fourthTime(rule))).toHaveLength(1);
  });

  test('is not paged under limits that it keeps within', () => {
    expect(stirs(fourthTime({ maxTimeLag: '40m', ceiling: { lag: 20_000_000, for: '2m' } }))).toEqual([]);
  });

  test('is paged every time with habits: false', () => {
    const rows = fourthTime({ habits: false });
    expect(pages(rows)).toHaveLength(1);
    expect(rows.at(-1).habits).toEqual([]);
  });
});

test('a written maxTimeLag counts beyond a commit interval that was learned', () => {
  const watched = watch(plain({ commitEvery: 15 * MINUTE, checkpoint: true }), { maxTimeLag: '5m' });
  watched.until(HOUR);
  expect(stirs(watched.during(HOUR))).toEqual([]);
});

test('a habit does not excuse a job whose records are about to expire', () => {
  const scene = plain({ load: 0.06 });
  job(scene, { period: 40 * MINUTE });
  const watched = watch(scene, { mode: 'observe' });
  watched.until(170 * MINUTE);
  expect(stirs(watched.during(40 * MINUTE))).toEqual([]);
  scene.topic.retention = 25 * MINUTE;
  expect(watched.during(80 * MINUTE).some((row) => row.severity === 2 && row.page)).toBe(true);
});

describe('stallAfter', () => {
  test('gives a hang that long, and no longer', () => {
    const scene = plain();
    const watched = settled(scene, { stallAfter: '30m' });
    faults['hung-member'].begin(scene);

    expect(stirs(watched.during(28 * MINUTE))).toEqual([]);
    const rows = watched.during(6 * MINUTE);
    expect([causes(rows)[0], actions(rows)]).toEqual(['stuck-member', ['restart']]);
  });

  test('outranks a longer commit interval that was learned', () => {
    const watched = watch(plain({ commitEvery: 15 * MINUTE, checkpoint: true }), { mode: 'observe', stallAfter: '6m' });
    watched.until(HOUR);
    expect(causes(watched.during(30 * MINUTE))).toContain('stalled');
  });
});

describe('minLag', () => {
  function stopped(topic = {}) {
    const scene = plain({ rate: 0.2, load: 0.05, topic });
    const watched = settled(scene, { minLag: 600 });
    faults['service-down'].begin(scene);
    return watched.during(70 * MINUTE).find((row) => row.alarm);
  }

  test('holds back an incident, and the backstop, until that many records wait', () => {
    const { lag } = stopped();
    expect(lag).toBeGreaterThanOrEqual(600);
    expect(lag).toBeLessThan(700);
  });

  test('does not hold back data at risk', () => {
    const { lag, severity } = stopped({ retention: 25 * MINUTE });
    expect(lag).toBeLessThan(600);
    expect(severity).toBe(2);
  });
});

test('a group under ignore gets no incident, message or action', () => {
  const scene = plain();
  const watched = settled(scene, { ignore: true });
  faults['all-hung'].begin(scene);
  const rows = watched.during(40 * MINUTE);
  expect([stirs(rows), rows.flatMap((row) => row.messages)]).toEqual([[], []]);
});
