// The proofs that moving offsets loses exactly what it says, each under one hazard.

import { EventEmitter, once } from 'node:events';
import type { OffsetRange } from '../../../functions/model/snapshot';
import { startConsumer } from '../../harness/kafka/consumer';
import { waitFor } from '../../harness/wait';
import { KafkaProxy } from '../../kafka/proxy';
import { Backlog, type Casting, STOP_TIMEOUT_MS } from './backlog';
import { PATIENTLY } from './scene';
import type { Stage } from './stage';

/** Each carries out a request while something goes wrong, shows that it did go wrong, and gives the outcome. */
const HAZARDS = {
  'a clean stop': (scene: Backlog, request: object) => scene.carryOut(request),

  /** It goes on reading and committing after SIGTERM, while ECS no longer counts it as running. */
  'a member that lingers': (scene: Backlog, request: object) => lingering(scene, request, 15_000),

  /** It then stays a member until its session times out. */
  'a member that lingers until it is killed': (scene: Backlog, request: object) => lingering(scene, request, 600_000),

  /**
   * The commit's first request looks for the coordinator, and its reply is held until the consumer is a member.
   * That consumer is started beforehand and kept from finding its own, since a JVM starts slower than a request times out.
   */
  async 'a consumer that rejoins between the check and the write'(scene: Backlog, request: object) {
    await scene.awaitPlan(request);
    const gate = new EventEmitter();
    const opened = once(gate, 'open').then(() => undefined);
    const proxy = await KafkaProxy.start(scene.stage.kafka.addresses(), {
      tamper: ({ api }) => (api === 'FindCoordinator' ? opened : undefined),
    });
    const settings = { ...scene.consumers.settings, bootstrap: proxy.addresses[0], perRecordMs: 500 };
    const stray = await startConsumer(settings, scene.consumers.processed);
    await waitFor('the stray to ask', () => proxy.exchanges.some(({ api }) => api === 'FindCoordinator'), PATIENTLY);
    const trap = scene.stage.trap({
      api: 'FindCoordinator',
      group: scene.group,
      when: () => scene.desired === 0,
      async spring() {
        gate.emit('open');
        await waitFor('the stray to join', async () => (await scene.read()).members.length > 0);
      },
    });
    const thwarted = await scene.carryOut(request).finally(() => stray.stop().then(() => proxy.stop()));
    expect(trap.sprung()).toBe(true);
    expect(thwarted).toMatchObject({
      outcome: expect.stringMatching(/rolled-back|failed/),
      sentence: expect.stringContaining('joined'),
    });
    expect(thwarted.ranges).toBeUndefined();
    expect(scene.desired).toBe(1);
    if ('action' in request && request.action === 'skip') {
      // The stray's rebalances cost commits, which leaves records processed and uncommitted. Only once those have
      // been read again is the next stop a clean one.
      await scene.drain();
      expect(scene.missing).toEqual([]);
      await scene.fallBehindAgain();
      await scene.awaitPlan(request);
    }
    return scene.carryOut(request);
  },

  async 'the remediator killed after the stop'(scene: Backlog, request: object) {
    const kill = scene.stage.aws.inject({
      caller: 'remediator',
      when: (call) => isStop(scene, call),
      effect: 'kill-after',
    });
    const outcome = await scene.carryOut(request);
    expect(kill.hits).toHaveLength(1);
    return outcome;
  },

  /** Kafka has the new offsets, and the ledger does not know it. */
  async 'the remediator killed after the commit'(scene: Backlog, request: object) {
    const { aws } = scene.stage;
    let kill: ReturnType<typeof aws.inject>;
    scene.stage.trap({
      api: 'OffsetCommit',
      group: scene.group,
      when: () => true,
      spring() {
        const { pid } = aws.calls.findLast((call) => isStop(scene, call));
        kill = aws.inject({ when: (call) => call.pid === pid, effect: 'kill-before' });
      },
    });
    const outcome = await scene.carryOut(request);
    expect(kill.hits).toHaveLength(1);
    return outcome;
  },
};

async function lingering(scene: Backlog, request: object, lingerMs: number) {
  await scene.awaitPlan(request);
  await scene.consumers.set({ lingerMs });
  const outcome = await scene.carryOut(request);
  const steps = (await scene.journal()).filter(({ action }) => action === outcome.action);
  const at = (step: string) => steps.find(({ reason }) => reason === step).at;
  // The commits must then stand still for six seconds.
  expect(at('drain') - at('stop')).toBeGreaterThan(Math.min(lingerMs, STOP_TIMEOUT_MS) + 4000);
  return outcome;
}

function isStop({ group }: Backlog, { operation, input }) {
  return operation === 'UpdateService' && input.service === group && input.desiredCount === 0;
}

export interface Move extends Pick<Casting, 'protocol' | 'target'> {
  action: 'skip' | 'catchUp';
  hazard: keyof typeof HAZARDS;
  /** For the undo that follows a skip. By default, the same. */
  undoHazard?: keyof typeof HAZARDS;
}

/** A rule's actions: only this one, and only on `events`. */
export function tolerating(action: Move['action']) {
  return ({ topics, spare }: Backlog) => ({
    [action]:
      action === 'skip'
        ? { dropTolerant: [topics.events], whenOlderThan: '1h' }
        : {
            reorderTolerant: [topics.events],
            standby: { group: spare, target: { ecs: { cluster: 'apps', service: spare } } },
          },
  });
}

export function moveCases(stage: Stage, moves: Move[]) {
  return moves.map((move, index) => {
    const { action, protocol, target = 'ecs', hazard } = move;
    const actions = tolerating(action);
    const scene = new Backlog(stage, {
      name: `${action}-${String(index).padStart(2, '0')}`,
      protocol,
      target,
      actions,
    });
    const prove = () => (action === 'skip' ? proveSkipAndUndo(scene, move) : proveCatchUp(scene, move));
    return { title: `${action}, ${protocol} protocol, ${target} target, with ${hazard}`, scene, prove };
  });
}

async function proveSkipAndUndo(scene: Backlog, { hazard, undoHazard = hazard }: Move) {
  const skip = await HAZARDS[hazard](scene, { action: 'skip' });
  expect(skip).toMatchObject({ outcome: 'done', reason: 'skipped', requestedBy: 'the test' });
  expect(skip.ranges.map(({ topic }) => topic)).toEqual([scene.topics.events, scene.topics.events]);
  await scene.drain();
  expectPutBack(scene);
  // A consumer that is killed has processed more than it has committed.
  if (hazard === 'a member that lingers until it is killed') {
    expect(scene.missing.length).toBeGreaterThan(0);
    expect(scene.missing.filter((range) => !skip.ranges.some((reported) => covers(reported, range)))).toEqual([]);
  } else expect(scene.missing).toEqual(skip.ranges);

  const undo = await HAZARDS[undoHazard](scene, { undo: skip.action });
  expect(undo).toMatchObject({ outcome: 'done', reason: 'undone' });
  await scene.drain();
  expectPutBack(scene);
  expect(scene.missing).toEqual([]);
}

async function proveCatchUp(scene: Backlog, { hazard }: Move) {
  const handOver = await HAZARDS[hazard](scene, { action: 'catchUp' });
  expect(handOver).toMatchObject({ outcome: 'done', reason: 'handed-over' });
  await scene.drain();
  const returned = async () =>
    (await scene.journal()).find(({ at, reason }) => reason === 'returned' && at > handOver.at);
  await waitFor('the standby to be returned', returned, PATIENTLY);

  expect(scene.standby.desired).toBe(0);
  expectPutBack(scene);
  expect(scene.missing).toEqual([]);
  // It was the standby that read the backlog, and only the tolerant topic's.
  expect(scene.producers.events.sent.without(scene.consumers.processed)).not.toEqual([]);
  expect(scene.standbyConsumers.processed.list(scene.topics.payments)).toEqual([]);
}

function expectPutBack({ desired, scalable }: Backlog) {
  expect(desired).toBe(1);
  if (scalable) expect([scalable.min, ...Object.values(scalable.suspended)]).toEqual([1, false, false, false]);
}

function covers(outer: OffsetRange, inner: OffsetRange) {
  const same = outer.topic === inner.topic && outer.partition === inner.partition;
  return same && outer.from <= inner.from && inner.to <= outer.to;
}
