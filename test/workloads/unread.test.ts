// Records that nobody reads open an incident, whatever the shape of the curve. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { every, HOUR } from '../drill/weeks/calendar';
import { faults } from '../drill/weeks/faults';
import { actions, endings, pages, plain, settled, staysOpen, stirs, watch } from './watcher';

const OBSERVE = { mode: 'observe' };

/** The last member reads a second topic, and the others the first. */
function withSecondListener(scene) {
  const { world, group, topic } = scene;
  const refunds = world.topic('refunds', { partitions: 2, rate: 60 });
  group.topics.push(refunds);
  for (const member of group.members) member.topics = [member === group.members.at(-1) ? refunds : topic];
  group.rebalance(0);
  return scene;
}

const troubles = {
  'new partitions that nobody is given': { within: 20, begin: ({ topic }) => topic.grow(9) },

  'the topic of one listener that dies beside the others': {
    within: 15,
    prepare: withSecondListener,
    begin({ group }) {
      group.members.pop();
      group.rebalance();
    },
  },

  'records behind a commit that lies past the end of the log': {
    within: 20,
    begin({ group }) {
      group.commitsWhen = () => false;
      for (const { end, ends } of group.partitions) ends[ends.length - 1] = end - 5e6;
      for (const partition of group.partitions) partition.end -= 5e6;
    },
  },

  'a backlog that sinks in waves': {
    within: 60,
    begin(scene) {
      scene.level = () => 0;
      every(scene.world, 12 * MINUTE, () => {
        scene.extra = 20;
        scene.world.after(MINUTE, () => (scene.extra = 0));
      });
    },
  },

  'a group that is moved back to the same offsets again and again': {
    within: 45,
    begin({ world, group }) {
      const since = world.now;
      every(world, 7 * MINUTE, () => group.seek(world.now - since));
    },
  },

  "a slow member behind another's backfill": {
    within: 30,
    prepare(scene) {
      withSecondListener(scene).group.seek(3 * HOUR, scene.topic.partitions);
    },
    begin: ({ group }) => (group.members.at(-1).pace = 0.005),
  },
};

test.each(Object.entries(troubles))('%s: an incident opens, and stays open', (_, { within, prepare, begin }) => {
  const scene = plain({ load: 0.3 });
  prepare?.(scene);
  const watched = settled(scene, OBSERVE);
  begin(scene);

  expect(pages(watched.during(within * MINUTE))).not.toEqual([]);
  watched.during(HOUR);
  expect(staysOpen(watched.rows)).toBe(true);
  expect(pages(watched.rows).length).toBeLessThanOrEqual(2);
});

describe('the backstop', () => {
  test('opens an incident for a flood that drains too slowly to be read soon', () => {
    const scene = plain({ load: 0.8 });
    const watched = settled(scene, OBSERVE);
    scene.extra = 60;
    scene.world.after(MINUTE, () => (scene.extra = 0));
    const rows = watched.during(HOUR);

    expect(rows.find((row) => row.alarm)?.truth.age).toBeLessThan(25 * MINUTE);
    expect(staysOpen(rows)).toBe(true);
  });

  test('leaves alone a backlog that was there at first sight and drains at a useful pace', () => {
    const scene = plain({ load: 0.3 });
    scene.group.seek(3 * HOUR);
    expect(stirs(watch(scene, OBSERVE).until(90 * MINUTE))).toEqual([]);
  });

  test('takes the markers at the end of an idle log for no records', () => {
    const scene = plain({ topic: { markers: true } });
    const watched = settled(scene);
    scene.level = () => 0;
    scene.world.after(MINUTE, () => {
      scene.group.commits = false;
      scene.topic.partitions[0].end += 2;
    });
    expect(stirs(watched.during(HOUR))).toEqual([]);
  });
});

describe('the end of an incident', () => {
  function slowedFor40Minutes() {
    const scene = plain();
    const watched = settled(scene, OBSERVE);
    const { repair } = faults['slow-database'].begin(scene);
    expect(staysOpen(watched.during(40 * MINUTE))).toBe(true);
    repair();
    return { ...scene, watched };
  }

  test('is drained when the backlog was read', () => {
    expect(endings(slowedFor40Minutes().watched.during(50 * MINUTE))).toEqual(['drained']);
  });

  test('is skipped when the group jumped to the end', () => {
    const { group, watched } = slowedFor40Minutes();
    group.seek(0);
    expect(endings(watched.during(20 * MINUTE))).toEqual(['skipped']);
  });

  test('does not come when a group that never committed crashes', () => {
    const scene = plain();
    scene.group.commits = false;
    for (const cursor of scene.group.cursors.values()) cursor.committed = undefined;
    const watched = watch(scene);
    watched.until(20 * MINUTE);
    faults['service-down'].begin(scene);
    watched.during(40 * MINUTE);

    expect(staysOpen(watched.rows)).toBe(true);
    expect(actions(watched.rows)).toEqual([]);
  });
});
