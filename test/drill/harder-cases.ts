// Variations that a rule fitted to cases.ts would get wrong. The fields are explained there, and the expectations are
// model-labelled.

import { loop, MINUTE, pipeline, strike, surge } from './cases';

const skipClicks = { actions: { skip: { dropTolerant: ['clicks'], whenOlderThan: '10m' } } };

/** Moves a topic's input to a new rate in small steps. */
function ramp(world, topic, to, seconds) {
  const from = topic.rate;
  for (let at = 10; at <= seconds; at += 10) world.after(at, () => (topic.rate = from + ((to - from) * at) / seconds));
}

function twoTopics(world, { rate = 2000, load = 0.6, tasks = 4, partitions = [16, 16] } = {}) {
  const clicks = world.topic('clicks', { partitions: partitions[0], rate });
  const payments = world.topic('payments', { partitions: partitions[1], rate: rate / 10 });
  const total = (rate * 1.1) / load;
  return {
    clicks,
    payments,
    total,
    group: world.group('billing', { topics: [clicks, payments], tasks, capacity: total / tasks }),
  };
}

function leaderless(world, partitions, seconds) {
  for (const partition of partitions) partition.error = 'LEADER_NOT_AVAILABLE';
  world.after(seconds, () => {
    for (const partition of partitions) partition.error = undefined;
  });
}

export const harderCases = {
  // Nothing here deserves a page or an action.

  'undeclared-batch-committer'(world) {
    const commitEvery = world.rng.pick([45, 60, 90, 120, 180, 240, 300]);
    pipeline(world, { commitEvery, checkpoint: world.rng.pick([true, false]), rate: 20000 });
    return { minutes: 70 };
  },

  'burst-on-a-batch-committer'(world) {
    const { topic, total } = pipeline(world, {
      commitEvery: world.rng.pick([120, 240]),
      checkpoint: world.rng.pick([true, false]),
    });
    strike(world, () => surge(world, topic, total * 1.8, 90));
    return { minutes: 60 };
  },

  'morning-ramp-within-capacity'(world) {
    const { topic, total } = pipeline(world, { rate: 20000, load: 0.25, commitEvery: world.rng.pick([5, 30, 60]) });
    strike(world, () => ramp(world, topic, total * 0.8, 20 * MINUTE));
    return { minutes: 60 };
  },

  'repeated-bursts'(world) {
    const { topic, total } = pipeline(world, { load: 0.5 });
    const every = world.rng.int(5, 9) * MINUTE;
    for (let at = 10 * MINUTE; at < 70 * MINUTE; at += every)
      world.after(at, () => surge(world, topic, total * 1.8, 70));
    return { minutes: 70 };
  },

  'three-minute-burst'(world) {
    const { topic, total } = pipeline(world);
    strike(world, () => surge(world, topic, total * world.rng.between(1.5, 2), world.rng.int(150, 200)));
    return { minutes: 60 };
  },

  'bulk-load-that-drains'(world) {
    const { topic, total } = pipeline(world, { load: 0.3 });
    strike(world, () => surge(world, topic, total * 30, 30));
    return { minutes: 70, says: 'catching-up' };
  },

  'old-backlog-that-drains'(world) {
    const { group } = pipeline(world, { name: 'clicks', load: 0.4 });
    group.seek(world.rng.int(20, 50) * MINUTE);
    return { minutes: 60, says: 'catching-up', policy: skipClicks };
  },

  'new-group-reads-from-the-start'(world) {
    const { group } = pipeline(world, { load: 0.3, topic: { retention: 90 * MINUTE } });
    for (const [partition, cursor] of group.cursors)
      Object.assign(cursor, { position: partition.start, committed: undefined });
    return { minutes: 60, says: 'catching-up' };
  },

  'deploys-back-to-back'(world) {
    const { group } = pipeline(world, { load: 0.75 });
    strike(world, () => {
      for (const at of [1, 200, 400]) world.after(at, () => group.restart());
    });
    return { minutes: 60 };
  },

  'stopped-for-three-minutes'(world) {
    const { group } = pipeline(world);
    strike(world, () => {
      group.setTasks(0);
      world.after(world.rng.int(120, 200), () => group.setTasks(group.desired));
    });
    return { minutes: 55 };
  },

  'partitions-added'(world) {
    const { topic, group } = pipeline(world);
    strike(world, () => {
      topic.grow(topic.partitions.length * 2);
      world.after(world.rng.int(20, 280), () => group.rebalance());
    });
    return { minutes: 55 };
  },

  'leaders-move-for-a-patch'(world) {
    const { topic } = pipeline(world);
    strike(world, () => {
      for (const broker of [0, 1, 2]) {
        const led = topic.partitions.filter(({ id }) => id % 3 === broker);
        world.after(1 + broker * 6 * MINUTE, () => leaderless(world, led, world.rng.int(30, 110)));
      }
    });
    return { minutes: 60 };
  },

  trickle(world) {
    pipeline(world, {
      rate: world.rng.pick([0.02, 0.2, 2]),
      load: 0.001,
      topic: { markers: world.rng.pick([true, false]) },
    });
    return { minutes: 80 };
  },

  'short-retention-and-a-burst'(world) {
    const { topic, total } = pipeline(world, { topic: { retention: 30 * MINUTE } });
    strike(world, () => surge(world, topic, total * 1.8, 90));
    return { minutes: 55 };
  },

  'someone-else-scales-in-and-out'(world) {
    const { group } = pipeline(world, { tasks: 4, partitions: 24, load: 0.4 });
    strike(world, () => {
      group.scale(8);
      world.after(8 * MINUTE, () => group.scale(4));
    });
    return { minutes: 55 };
  },

  // Incidents that an action can end.

  'surge-with-threads'(world) {
    const { topic, total } = pipeline(world, { perTask: world.rng.pick([2, 3]) });
    const onset = strike(world, () => surge(world, topic, total * world.rng.between(1.4, 2.2), 35 * MINUTE));
    return { minutes: 110, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'surge-on-a-batch-committer'(world) {
    const commitEvery = world.rng.pick([30, 60, 120, 180]);
    const { topic, total } = pipeline(world, { commitEvery, checkpoint: world.rng.pick([true, false]) });
    const onset = strike(world, () => surge(world, topic, total * world.rng.between(1.5, 2.2), 40 * MINUTE));
    // Its time lag is as old as its commit interval even when all is well, so the ending is not judged.
    return { minutes: 110, onset, cause: ['overloaded'], may: { scale: 4 } };
  },

  'surge-on-one-of-two-topics'(world) {
    const { clicks, total } = twoTopics(world, { partitions: [24, 8] });
    const onset = strike(world, () => surge(world, clicks, total * world.rng.between(1.4, 2), 35 * MINUTE));
    return { minutes: 110, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'surge-that-builds-and-fades'(world) {
    const { topic, total } = pipeline(world, { tasks: 4, partitions: 48 });
    const usual = topic.rate;
    const onset = strike(world, () => {
      topic.rate = total;
      ramp(world, topic, total * 2, 12 * MINUTE);
      world.after(35 * MINUTE, () => ramp(world, topic, usual, 20 * MINUTE));
    });
    return { minutes: 125, onset, cause: ['overloaded'], may: { scale: 5 }, ending: 'fixed' };
  },

  'surge-with-a-lull'(world) {
    const { topic, total } = pipeline(world);
    const onset = strike(world, () => {
      surge(world, topic, total * 1.7, 25 * MINUTE);
      world.after(26.5 * MINUTE, () => surge(world, topic, total * 1.7, 20 * MINUTE));
    });
    return { minutes: 120, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'surge-from-the-first-sample'(world) {
    const { topic, total } = pipeline(world);
    world.after(1, () => surge(world, topic, total * 1.7, 35 * MINUTE));
    return { minutes: 90, onset: 0, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'surge-at-a-low-rate'(world) {
    const { topic, total } = pipeline(world, { rate: 5 });
    const onset = strike(world, () => surge(world, topic, total * 5, 30 * MINUTE));
    return { minutes: 130, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'faint-creep'(world) {
    const { topic, total } = pipeline(world, { rate: 20000, topic: { noise: 0.02 } });
    const onset = strike(world, () => surge(world, topic, total * world.rng.between(1.05, 1.08), 45 * MINUTE));
    return { minutes: 120, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'surge-during-a-deploy'(world) {
    const { topic, group, total } = pipeline(world);
    const onset = strike(world, () => {
      surge(world, topic, total * 1.7, 40 * MINUTE);
      world.after(world.rng.int(1, 200), () => group.restart());
    });
    return { minutes: 120, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed' };
  },

  'hung-member-at-a-low-rate'(world) {
    const { group } = pipeline(world, { tasks: 4, rate: world.rng.pick([1, 10]), load: 0.2 });
    const onset = strike(world, () => (world.rng.pick(group.members).hung = true));
    return { minutes: 70, onset, cause: ['stuck-member'], may: { restart: 1 }, ending: 'fixed' };
  },

  'hung-member-of-a-batch-committer'(world) {
    const { group } = pipeline(world, { tasks: 4, commitEvery: world.rng.pick([60, 120, 240]) });
    const onset = strike(world, () => (world.rng.pick(group.members).hung = true));
    return { minutes: 70, onset, cause: ['stuck-member'], may: { restart: 1 } };
  },

  'two-members-hang'(world) {
    const { group } = pipeline(world, { tasks: 6 });
    const onset = strike(world, () => {
      group.members[1].hung = true;
      world.after(world.rng.int(1, 200), () => (group.members[4].hung = true));
    });
    return { minutes: 75, onset, cause: ['stuck-member'], may: { restart: 1 }, ending: 'fixed' };
  },

  'declared-batch-sink-stalls'(world) {
    const { group } = pipeline(world, { commitEvery: 10 * MINUTE, checkpoint: true });
    const onset = strike(world, () => {
      for (const member of group.members) member.hung = true;
    });
    return { minutes: 70, onset, cause: ['stalled'], may: { restart: 1 }, policy: { commitEvery: '10m' } };
  },

  'flood-beside-payments'(world) {
    const { clicks, total } = twoTopics(world, { tasks: 8, partitions: [8, 8], load: 0.85 });
    const onset = strike(world, () => surge(world, clicks, total * world.rng.between(4, 6), 12 * MINUTE));
    const policy = { actions: { skip: { dropTolerant: ['clicks'], whenOlderThan: '15m' } } };
    return { minutes: 90, onset, cause: ['partition-limit'], may: { skip: 1 }, ending: 'fixed', policy };
  },

  'flood-that-drains-in-time'(world) {
    const { topic, total } = pipeline(world, { name: 'clicks', tasks: 8, partitions: 8, load: 0.3 });
    const onset = strike(world, () => surge(world, topic, total * 2, 8 * MINUTE));
    return { minutes: 70, onset, cause: ['partition-limit'], ending: 'fixed', policy: skipClicks };
  },

  'flood-skipped-but-for-the-last-minutes'(world) {
    const { topic, total } = pipeline(world, { name: 'clicks', tasks: 8, partitions: 8, load: 0.6 });
    const onset = strike(world, () => surge(world, topic, total * 5, 15 * MINUTE));
    const policy = { actions: { skip: { dropTolerant: ['clicks'], whenOlderThan: '15m', keep: '5m' } } };
    return { minutes: 90, onset, cause: ['partition-limit'], may: { skip: 1 }, ending: 'fixed', policy };
  },

  'surge-under-a-five-minute-window'(world) {
    const { topic, total } = pipeline(world);
    const onset = strike(world, () => surge(world, topic, total * 1.7, 30 * MINUTE));
    return { minutes: 100, onset, cause: ['overloaded'], may: { scale: 4 }, ending: 'fixed', policy: { window: '5m' } };
  },

  'surge-that-ends-with-the-page'(world) {
    const { topic, total } = pipeline(world);
    const onset = strike(world, () => surge(world, topic, total * 2, world.rng.int(400, 560)));
    return { minutes: 75, onset, cause: ['overloaded'], may: { scale: 2 }, ending: 'fixed' };
  },

  'member-hangs-in-a-surge'(world) {
    const { topic, group, total } = pipeline(world, { tasks: 4, partitions: 24 });
    const onset = strike(world, () => {
      surge(world, topic, total * 1.8, 50 * MINUTE);
      world.after(world.rng.int(9, 11) * MINUTE, () => (group.members[1].hung = true));
    });
    return { minutes: 125, onset, cause: ['overloaded'], may: { scale: 4, restart: 1 }, ending: 'fixed' };
  },

  'slowdown-in-a-surge'(world) {
    const { topic, group, total } = pipeline(world);
    const usual = topic.rate;
    const onset = strike(world, () => {
      group.ceiling = () => usual * 0.5;
      topic.rate = total * 1.2;
    });
    return { minutes: 60, onset, cause: ['slowed'], ending: 'open' };
  },

  // Incidents that end by themselves, or by a person's hand. The recovery must not be taken for a new fault.

  'database-recovers'(world) {
    const { topic, group } = pipeline(world);
    const onset = strike(world, () => {
      group.ceiling = () => topic.rate * 0.4;
      world.after(world.rng.int(900, 1200), () => (group.ceiling = () => Infinity));
    });
    return { minutes: 90, onset, cause: ['slowed'], ending: 'fixed' };
  },

  'service-comes-back'(world) {
    const { group } = pipeline(world, { name: 'clicks', load: 0.3 });
    const onset = strike(world, () => {
      group.setTasks(0);
      world.after(world.rng.int(660, 780), () => group.setTasks(group.desired));
    });
    return { minutes: 70, onset, cause: ['no-consumers'], ending: 'fixed', policy: skipClicks };
  },

  'transaction-is-aborted'(world) {
    const { topic } = pipeline(world, { rate: 600, topic: { markers: true } });
    const [partition] = topic.partitions;
    const onset = strike(world, () => {
      partition.heldAt = partition.end;
      world.after(world.rng.int(900, 1200), () => (partition.heldAt = undefined));
    });
    return { minutes: 75, onset, cause: ['open-transaction'], ending: 'fixed' };
  },

  'poison-pill-is-stepped-over'(world) {
    const { topic, group } = pipeline(world, { rate: 60 });
    const cursor = group.cursors.get(topic.partitions[1]);
    const onset = strike(world, () => {
      cursor.blockedAt = topic.partitions[1].end;
      world.after(world.rng.int(1200, 1500), () => (cursor.blockedAt = undefined));
    });
    return { minutes: 85, onset, cause: ['stuck-partition'], may: { restart: 1 }, ending: 'fixed' };
  },

  'hot-partition-cools'(world) {
    const { topic, group } = pipeline(world, { tasks: 4, partitions: 16, rate: 8000, load: 0.5 });
    const [partition] = topic.partitions;
    const usual = partition.weight;
    const onset = strike(world, () => {
      partition.weight = (group.capacity * 2) / topic.rate;
      world.after(world.rng.int(600, 780), () => (partition.weight = usual));
    });
    return { minutes: 90, onset, cause: ['hot-partition'], ending: 'fixed' };
  },

  // Incidents that need a person.

  'threads-fill-the-partitions'(world) {
    const { topic, total } = pipeline(world, { tasks: 2, perTask: 4, partitions: 8 });
    const onset = strike(world, () => (topic.rate = total * 1.5));
    return { minutes: 60, onset, cause: ['partition-limit'], ending: 'open' };
  },

  'hot-partitions-on-shared-members'(world) {
    const { topic, group } = pipeline(world, { tasks: 4, partitions: 16, rate: 8000 });
    const onset = strike(world, () => {
      for (const id of [2, 9])
        topic.partitions[id].weight = (group.capacity * world.rng.between(1.5, 2.5)) / topic.rate;
    });
    return { minutes: 60, onset, cause: ['hot-partition'], ending: 'open' };
  },

  'payments-behind-while-clicks-may-drop'(world) {
    const { payments, total } = twoTopics(world, { tasks: 8, partitions: [8, 8], load: 0.3 });
    const onset = strike(world, () => (payments.rate = total * 2));
    return { minutes: 75, onset, cause: ['partition-limit'], ending: 'open', policy: skipClicks };
  },

  'backfill-that-stops-draining'(world) {
    const { topic, group, total } = pipeline(world, { name: 'clicks', tasks: 8, partitions: 8, load: 0.5 });
    const onset = strike(world, () => {
      group.seek(60 * MINUTE);
      world.after(10 * MINUTE, () => (topic.rate = total * 1.3));
    });
    return { minutes: 80, onset: onset + 10 * MINUTE, cause: ['partition-limit'], ending: 'open', policy: skipClicks };
  },

  'mild-slowdown'(world) {
    const { topic, group } = pipeline(world, { rate: 20000 });
    const limit = topic.rate * world.rng.between(0.75, 0.88);
    const onset = strike(world, () => (group.ceiling = () => limit));
    return { minutes: 70, onset, cause: ['slowed'], ending: 'open' };
  },

  'loop-that-a-restart-does-not-cure'(world) {
    const { group } = pipeline(world, { tasks: 4 });
    const onset = strike(world, () => loop(world, group));
    return { minutes: 90, onset, cause: ['rebalance-loop'], may: { restart: 1 }, ending: 'open' };
  },

  'bad-release'(world) {
    const { group } = pipeline(world);
    group.onRestart = () => (group.ceiling = () => 0);
    const onset = strike(world, () => group.restart());
    return { minutes: 70, onset, cause: ['stalled'], may: { restart: 1 }, ending: 'open' };
  },

  'hung-member-with-an-uncommitted-partition'(world) {
    const { topic, group } = pipeline(world, { tasks: 4 });
    const onset = strike(world, () => {
      topic.grow(topic.partitions.length + 1);
      group.rebalance();
      group.members.at(-1).hung = true;
    });
    return { minutes: 60, onset, cause: ['stuck-member', 'not-committing'], ending: 'open' };
  },

  'direct-assignment-stops'(world) {
    const { group } = pipeline(world, { assigns: true, commitEvery: 30 });
    const onset = strike(world, () => group.setTasks(0));
    return { minutes: 60, onset, cause: ['no-consumers'], ending: 'open' };
  },

  'stalled-and-then-the-producer-stops'(world) {
    const { topic, group } = pipeline(world);
    const onset = strike(world, () => {
      group.ceiling = () => 0;
      world.after(3 * MINUTE, () => (topic.rate = 0));
    });
    return { minutes: 70, onset, cause: ['stalled'], may: { restart: 1 }, ending: 'open' };
  },

  'stopped-until-retention-bites'(world) {
    const { group } = pipeline(world, { topic: { retention: 30 * MINUTE } });
    const onset = strike(world, () => group.setTasks(0));
    const then = { after: () => onset + 35 * MINUTE, diagnosis: 'data-loss' };
    return { minutes: 80, onset, cause: ['no-consumers', 'retention-risk'], then, ending: 'open' };
  },

  'blind-in-mid-incident'(world) {
    const { topic, total } = pipeline(world, { tasks: 8, partitions: 8 });
    const onset = strike(world, () => {
      topic.rate = total * 1.5;
      world.after(15 * MINUTE, () => leaderless(world, topic.partitions.slice(0, 3), 100));
    });
    return { minutes: 70, onset, cause: ['partition-limit'], ending: 'open' };
  },

  'another-controller-takes-the-tasks-back'(world) {
    const { topic, group, total } = pipeline(world);
    const usual = group.desired;
    const reclaim = () => {
      if (group.running > usual) group.scale(usual);
      world.after(2 * MINUTE, reclaim);
    };
    const onset = strike(world, () => {
      topic.rate = total * 2;
      reclaim();
    });
    return { minutes: 90, onset, cause: ['overloaded'], may: { scale: 1 }, ending: 'open' };
  },

  // One cluster alarm, and neither a page nor an action for any group.

  'outage-that-stalls-readable-groups-too'(world) {
    const pipelines = [1, 2, 3, 4].map((n) => pipeline(world, { name: `topic-${n}`, id: `group-${n}`, load: 0.5 }));
    const onset = strike(world, () => {
      const seconds = world.rng.int(10, 16) * MINUTE;
      for (const { topic } of pipelines.slice(0, 2)) leaderless(world, topic.partitions.slice(0, 3), seconds);
      for (const { group } of pipelines) group.commits = false;
      world.after(seconds, () => {
        for (const { group, topic, total } of pipelines) {
          group.commits = true;
          surge(world, topic, total * 2, 4 * MINUTE);
        }
      });
    });
    return { minutes: 90, clusterOnset: onset };
  },

  'outage-that-hides-a-group'(world) {
    const [one, other] = [1, 2].map((n) => pipeline(world, { name: `topic-${n}`, id: `group-${n}`, load: 0.4 }));
    const onset = strike(world, () => {
      leaderless(world, one.topic.partitions.slice(0, 2), 12 * MINUTE);
      other.group.vanished = true;
      world.after(12 * MINUTE, () => (other.group.vanished = false));
    });
    return { minutes: 70, clusterOnset: onset };
  },
};
