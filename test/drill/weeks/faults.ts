// What can go wrong in a week. `begin` starts the fault in a scene, and returns the `repair` that a person would make
// and, where a restart can end it, `cured`.
//
//   cause      the diagnoses that its first page may name
//   restarts   how many restarts are reasonable while it lasts
//   scaleUps   how many times the group may be enlarged while it lasts
//   second     a further trouble: how long `after` the onset it comes, and the action that it `needs`

import { loop, MINUTE } from '../cases';

function hang(group, members) {
  for (const member of members) member.hung = true;
  return {
    repair: () => group.restart(),
    cured: () => group.members.length > 0 && !group.members.some((member) => member.hung),
  };
}

function block({ group, topic, world }) {
  const partition = world.rng.pick(topic.partitions);
  const cursor = group.cursors.get(partition);
  cursor.blockedAt = Math.ceil(cursor.position);
  return { partition, cursor, repair: () => (cursor.blockedAt = undefined) };
}

/** Sets one of a scene's switches until the repair. */
function switched(scene, key, afterwards = () => {}) {
  scene[key] = true;
  return {
    repair() {
      scene[key] = false;
      afterwards();
    },
  };
}

const SECOND_AFTER = 20 * MINUTE;

export const faults = {
  'hung-member': {
    cause: ['stuck-member', 'stuck-partition', 'stalled'],
    restarts: 1,
    begin: ({ group, world }) => hang(group, [world.rng.pick(group.members.filter(({ owned }) => owned.length > 0))]),
  },

  // Java's and librdkafka's consumers leave the group after max.poll.interval.ms, while their tasks go on running.
  'all-hung': {
    cause: ['stalled'],
    restarts: 1,
    begin({ group, world, maxPollInterval = 5 * MINUTE }) {
      const hung = group.members;
      world.after(maxPollInterval, () => {
        if (!group.members.some((member) => hung.includes(member))) return;
        group.members = group.members.filter((member) => !hung.includes(member));
        group.rebalance();
        group.onRestart = () => {
          group.onRestart = () => {};
          group.setTasks(group.desired);
        };
      });
      return hang(group, hung);
    },
  },

  'bad-record': { cause: ['stuck-partition', 'stuck-member'], restarts: 1, begin: block },

  'rebalance-loop': {
    cause: ['rebalance-loop'],
    restarts: 1,
    begin({ group, world }) {
      loop(world, group);
      return { repair: () => (group.commits = true) };
    },
  },

  // More consumers only load the database further.
  'slow-database': {
    cause: ['slowed'],
    scaleUps: 1,
    begin({ group, topic, total, world }) {
      const [share, usual] = [world.rng.between(0.3, 0.5), group.members.length];
      const limit = share * Math.min(topic.rate, total);
      group.ceiling = (members) => Math.min(limit, share * topic.rate) * (usual / members) ** 0.3;
      return { repair: () => (group.ceiling = () => Infinity) };
    },
  },

  // Its tasks do not start, whatever count is asked for.
  'service-down': {
    cause: ['no-consumers', 'stalled'],
    begin({ group }) {
      const { setTasks } = group;
      group.setTasks = () => setTasks.call(group, 0);
      group.setTasks();
      return switched(group, 'cannotStart', () => {
        delete group.setTasks;
        group.setTasks(group.desired);
      });
    },
  },

  // Whoever is given the bad record dies of it, and is replaced.
  'crash-loop': {
    cause: ['crash-loop'],
    restarts: 1,
    begin(scene) {
      const { group, world } = scene;
      const blocked = block(scene);
      const crash = () => {
        if (blocked.cursor.blockedAt === undefined) return;
        group.members = group.members.filter(({ owned }) => !owned.includes(blocked.partition));
        group.setTasks(group.members.length);
        world.after(world.rng.int(35, 60), () => group.setTasks(group.desired));
        world.after(world.rng.int(75, 110), crash);
      };
      world.after(10, crash);
      return blocked;
    },
  },

  // The scheduler or the autoscaler does not ask for any task.
  'missed-run': {
    cause: ['no-consumers', 'stalled'],
    begin: (scene) => switched(scene, 'missesRuns', scene.startRun),
  },

  'hung-transaction': { cause: ['open-transaction'], begin: (scene) => switched(scene, 'transactionHangs') },

  'triple-import': {
    cause: ['overloaded', 'behind', 'catching-up'],
    begin(scene) {
      scene.nextImport = scene.world.rng.pick([{ longer: 3 }, { faster: 3 }]);
      return { repair: () => {} };
    },
  },

  'bad-record-then-surge': {
    cause: ['stuck-partition', 'stuck-member'],
    restarts: 1,
    scaleUps: 3,
    second: { after: SECOND_AFTER, needs: 'scale' },
    begin(scene) {
      scene.world.after(SECOND_AFTER, () => (scene.extra = 1.5));
      scene.world.after(SECOND_AFTER + 20 * MINUTE, () => (scene.extra = 0));
      return block(scene);
    },
  },

  'hot-key-then-hang': {
    cause: ['hot-partition'],
    restarts: 1,
    second: { after: SECOND_AFTER, needs: 'restart' },
    begin({ group, topic, world }) {
      const [hot] = topic.partitions;
      const { weight } = hot;
      hot.weight = (1.8 * group.capacity) / topic.rate;
      world.after(SECOND_AFTER, () => hang(group, [group.members.at(-1)]));
      return {
        repair() {
          hot.weight = weight;
          if (group.members.some((member) => member.hung)) group.restart();
        },
      };
    },
  },
};
