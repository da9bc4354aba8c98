// The promises of docs/promises.md, judged from what really happened to the cluster and the workloads.

import assert from 'node:assert/strict';
import type { Rule } from '../../functions/model/config';
import { type ActionRecord, underWay } from '../../functions/model/ledger';
import { targetKey } from '../../functions/targets';
import { SECOND } from './clock';
import type { Call, Estate, Invocation } from './estate';
import { BLOCKED, placeName } from './kafka';
import { Losses } from './losses';
import { pagesOf } from './pages';
import { MAX_RECORDS, MAX_TASKS } from './setup';
import type { Workload } from './workload';

/** Between a step's check and its write lie a few calls, and a request can be two seconds on its way. */
const REACTION_MS = 4 * SECOND;
const PUTTING_BACK = ['release', 'resume', 'check-resets', 'return', 'shrink'];

interface Jump {
  action: string;
  place: string;
  from: number;
  to: number;
  /** The consumers will put it back. */
  futile: boolean;
}

export class Promises {
  readonly losses: Losses;
  private readonly broken: string[] = [];
  private readonly jumps: Jump[] = [];
  private readonly effective = new Map<string, Call['name'][]>();
  private readonly firstCommits: Map<string, number>;
  private readonly lastRead = new Map<Invocation, Map<unknown, number>>();
  private readonly rules: readonly Rule[];
  private calls = 0;
  private forbiddenSince = Infinity;
  private deployedAt = Infinity;
  private countSetAt = Infinity;
  private unanchored = false;
  private blind = false;
  private zeroedBeforeIntent = false;
  /** What must stand at the end, and at which call someone set it. `value` is unknown after a race that none can see. */
  private count: { value?: number; call: number } = { value: 4, call: 0 };
  private parameter: { value?: string; call: number } = { value: 'normal', call: 0 };

  constructor(private readonly estate: Estate) {
    this.firstCommits = new Map(estate.billing.commits);
    this.losses = new Losses(estate);
    this.rules = estate.config.groups;
    if (estate.setup.mode === 'observe') this.forbiddenSince = -Infinity;
    estate.witness = (call, effect) => this.witness(call, effect);
  }

  someoneSetsCount(tasks: number) {
    const { billing } = this.estate.workloads;
    const progress = this.estate.itemOf(billing)?.progress;
    // A zero on top of ours cannot be told from ours. Nor can a mapping's pollers be set without enabling it.
    const unseen = tasks === 0 ? progress?.change?.kind === 'stop' && progress.step !== 'resume' : false;
    if (billing.kind === 'mapping' && billing.running !== billing.desired) return;
    this.zeroedBeforeIntent = tasks === 0 && progress?.step === 'hold';
    billing.readsTrailMs = 0;
    if (!progress && this.estate.loans.some(({ kind }) => kind === 'tasks')) this.countSetAt = this.estate.clock.now;
    this.losses.someoneChangesTheWorkload();
    billing.setDesired(tasks);
    this.count = { value: unseen ? undefined : tasks, call: this.calls + 0.5 };
  }

  someoneSetsParameters() {
    for (const name of this.estate.parameters.keys()) this.estate.parameters.set(name, 'theirs');
    this.parameter = { value: 'theirs', call: this.calls + 0.5 };
  }

  someoneDeploys() {
    const { workloads, clock } = this.estate;
    if (workloads.billing.kind === 'mapping') return;
    this.losses.someoneChangesTheWorkload();
    workloads.billing.deploy(40 * SECOND);
    this.deployedAt = clock.now;
  }

  autoScalingWakes() {
    const { billing } = this.estate.workloads;
    const { changes } = billing;
    if (this.count.value !== 0) billing.autoScale();
    if (billing.changes !== changes) this.losses.someoneChangesTheWorkload();
  }

  forbid<T>(change: T, since = this.estate.clock.now) {
    this.forbiddenSince = Math.min(this.forbiddenSince, since);
    return change;
  }

  spoilSamples(reported: Estate['reported']) {
    this.estate.reported = reported;
    this.blind = true;
  }

  unanchor(name: string) {
    const group = this.estate.kafka.groups.get(name);
    this.estate.kafka.advance();
    group.commits.delete('payments/0');
    group.uncommitted = 'payments/0';
    this.unanchored = true;
  }

  anchor() {
    for (const group of this.estate.kafka.groups.values()) group.recover();
    this.unanchored = false;
  }

  /** People mend what only people can: they start what they stopped, and repair the standby. */
  calmDown() {
    const { kafka, workloads } = this.estate;
    kafka.groups.get('standby').hung = false;
    if (workloads.billing.desired > 0 || this.estate.itemOf(workloads.billing)?.progress) return;
    this.check(this.count.value === 0 || this.count.value === undefined, 3, 'the service was left at zero');
    this.someoneSetsCount(23);
  }

  get isAtRest() {
    const items = Object.values(this.estate.workloads).map((workload) => this.estate.itemOf(workload));
    return items.every((item) => !item || (!item.progress && item.ledger.loans.length + item.unrecorded.length === 0));
  }

  requireNothingHeld(when: string) {
    const { workloads, parameters, setup } = this.estate;
    const { billing, search, standby } = workloads;
    const wanted = this.count.value ?? billing.desired;
    this.check(billing.desired === wanted, this.count.call ? 4 : 3, `${billing.desired} tasks, not ${wanted}, ${when}`);
    this.check(search.desired === 4 && standby.desired === 0, 3, `another service was left changed ${when}`);
    const scaling = [billing.minimum, standby.minimum, ...Object.values(billing.suspended)].join();
    this.check(
      !['autoScaled', 'hpa', 'keda'].includes(setup.kind) || scaling === '2,0,false,false,false',
      3,
      `Auto Scaling is ${scaling} ${when}`,
    );
    this.check(billing.kubernetes.pausedAt === undefined, 3, `KEDA was left paused ${when}`);
    for (const [name, value] of parameters) {
      this.check(value === (this.parameter.value ?? value), 3, `the parameter ${name} is ${value} ${when}`);
    }
  }

  /** For when nothing is wrong any more, and half an hour has not been enough to put things back. */
  async requireTeamPaged(cause: string) {
    const pages = await pagesOf(this.estate);
    for (const item of Object.values(this.estate.workloads).flatMap((each) => this.estate.itemOf(each) ?? [])) {
      const action = underWay(item.ledger);
      const holders = [
        ...item.ledger.loans.flatMap(({ borrowers }) => borrowers),
        ...(action?.heldSince ? [action] : []),
      ];
      const key = targetKey(item.ledger.target);
      const told = pages.filter(({ text }) => text.includes(key) && text.includes(cause)).map(({ group }) => group);
      const untold = holders.length > 0 && !holders.some(({ group }) => told.includes(group));
      this.check(!untold, 3, `${key} was not put back, and its team was not told of ${cause}`);
    }
  }

  requireNoOverrides(when: string) {
    this.check(this.estate.loans.length === 0, 3, `an override was kept ${when}`);
  }

  async verify(): Promise<string[]> {
    this.check(this.isAtRest, 3, 'an action or an override never ended');
    this.requireNothingHeld('at the end');
    const actions = Object.values(this.estate.workloads).flatMap(
      (each) => this.estate.itemOf(each)?.ledger.actions ?? [],
    );
    this.verifyRecords(actions);
    this.verifyLimits(actions);
    for (const breach of await this.losses.breaches()) this.check(false, 1, breach);
    const journal = await this.estate.journal();
    for (const id of this.effective.keys()) {
      const kinds = journal.filter(({ action, requestedBy }) => action === id && requestedBy).map(({ kind }) => kind);
      this.check(kinds.includes('decision') && kinds.includes('outcome'), 7, `the journal lacks part of ${id}`);
    }
    // The simulated brokers never fail for long enough to show in a sample.
    this.check(!journal.some(({ reason }) => reason === 'cluster-outage'), 8, "other groups' gaps held back an action");
    assert.ok(this.broken.length === 0, this.broken.join('\n'));
    return actions.flatMap(({ plan, finished }) =>
      [finished.outcome, finished.reason].map((end) => `${plan.type} ${end}`),
    );
  }

  private verifyRecords(actions: ActionRecord[]) {
    const { billing, kafka } = this.estate;
    for (const { id, group, plan, ranges = [], finished } of actions.filter(({ group }) => group === 'billing')) {
      const moved = this.jumps
        .filter(({ action }) => action === id)
        .map(({ place, from, to }) => [place, Math.min(from, to), Math.max(from, to)].join());
      const reported = ranges.map((range) => [placeName(range), range.from, range.to].join());
      if (finished?.outcome !== 'done') continue;
      this.check(
        moved.toSorted().join() === reported.toSorted().join(),
        2,
        `${group} moved ${moved}, and claims ${reported}`,
      );
      this.check(
        !this.jumps.some((jump) => jump.action === id && jump.futile),
        2,
        `${plan.type} claims a futile reset`,
      );
    }
    const dropped = actions
      .filter(({ plan }) => plan.type === 'skip')
      .flatMap(({ group, ranges }) => (group === 'billing' && ranges) || []);
    for (const [place, first] of this.firstCommits) {
      const accounted = [
        [0, kafka.startOf(place)],
        ...billing.passed.filter((each) => each.place === place).map(({ from, to }) => [from, to]),
        ...(billing.read.get(place) ?? []),
        ...(kafka.groups.get('standby').read.get(place) ?? []),
        ...(place === BLOCKED ? kafka.deadLetters.copies.map((offset) => [offset, offset + 1]) : []),
        ...dropped
          .filter((range) => range.topic === 'clicks' && placeName(range) === place)
          .map(({ from, to }) => [Number(from), Number(to)]),
      ];
      let next = first;
      for (const [from, to] of accounted.sort(([a], [b]) => a - b)) if (from <= next) next = Math.max(next, to);
      this.check(
        next >= (billing.commits.get(place) ?? 0),
        1,
        `offset ${next} of ${place} was neither read nor reported`,
      );
    }
  }

  private verifyLimits(actions: ActionRecord[]) {
    for (const [id, effects] of this.effective) {
      this.check(effects.filter((name) => name === 'restart').length <= 1, 5, `${id} restarted twice`);
    }
    const restarts = actions.filter(({ plan }) => plan.type === 'restart').length;
    const again = [...this.estate.workloads.billing.kubernetes.evicted].some((uid) =>
      uid.endsWith('x'.repeat(restarts)),
    );
    this.check(!again, 5, 'a restart evicted a pod that it had brought about');
    for (const { id, group, plan, manual, startedAt } of actions.filter(({ id }) => this.effective.has(id))) {
      const limits = this.rules.find(({ match }) => match === group)?.actions[plan.type];
      const earlier = actions.filter(
        (other) =>
          other.group === group &&
          other.plan.type === plan.type &&
          other.startedAt < startedAt &&
          this.effective.has(other.id),
      );
      const cool = earlier.every((other) => startedAt - other.startedAt >= limits?.cooldownMs);
      this.check(
        manual || !limits || (cool && earlier.length < limits.perDay),
        5,
        `${id} passed a cooldown or a budget`,
      );
    }
  }

  private witness<T>(call: Call, effect: () => T): T {
    const { name, invocation, detail } = call;
    const subject = call.workload ?? detail?.name;
    this.calls++;
    if (name === 'describe' || name === 'read') {
      this.lastRead.set(invocation, (this.lastRead.get(invocation) ?? new Map()).set(subject, this.calls));
    }
    if (name === 'ledger') this.requireCap();
    if (['count', 'scaling', 'restart', 'evict', 'copy', 'commit', 'parameter'].includes(name)) {
      return this.witnessSideEffect(call, this.lastRead.get(invocation)?.get(subject) ?? Infinity, effect);
    }
    return effect();
  }

  private witnessSideEffect<T>({ name, workload, detail }: Call, readAt: number, attempt: () => T): T {
    const { workloads, clock, setup, alarmsFiring, alarmsDisabled, surging } = this.estate;
    const owner = workload === workloads.search || detail?.group === 'search' ? workloads.search : workloads.billing;
    const item = this.estate.itemOf(owner);
    const action = item && underWay(item.ledger);
    if (!action) {
      this.check(false, 3, `${name} was written with no intent in the ledger`);
      return attempt();
    }
    const forward = action.plan.type !== 'return' && !PUTTING_BACK.includes(item.progress.step);
    const ours = owner === workloads.billing;
    if (forward) {
      // An undo rests on no sample.
      this.check(!this.blind || action.plan.type === 'undo', 6, `${name} was written on stale or partial data`);
      this.check(!ours || clock.now - this.forbiddenSince < REACTION_MS, 6, `${name} was written while forbidden`);
      const { type } = action.plan;
      const early = type === 'scale' && setup.early && action.group === 'billing' && surging.includes('billing');
      const asked =
        setup.mode === 'auto' && !alarmsDisabled && (early || (alarmsFiring && action.incident !== undefined));
      this.check(action.manual || asked, 6, `${name} was written unasked`);
      const overrules = ours && type === 'scale' && action.startedAt > this.countSetAt;
      this.check(action.manual || !overrules, 4, 'it scaled over a count that someone had set in the incident');
      const harsher = ours && type !== 'scale' && action.startedAt < owner.replacingUntil;
      this.check(action.manual || !harsher, 8, `${type} was chosen over scale while a task was being replaced`);
    }
    const earlier = this.effective.get(action.id) ?? [];
    this.effective.set(action.id, earlier);
    // Kubernetes refuses a write over a change that it has not seen.
    const effect = () => {
      const result = attempt();
      earlier.push(name);
      return result;
    };
    if (name === 'commit') return this.witnessCommit(action, detail, effect);
    if (name === 'parameter' && readAt < this.parameter.call) this.parameter.value = undefined;
    return workload === workloads.billing ? this.witnessChange(workload, forward, readAt, effect) : effect();
  }

  private witnessChange<T>(workload: Workload, forward: boolean, readAt: number, effect: () => T): T {
    const { desired, replacements, deploying } = workload;
    const result = effect();
    if (workload.desired === desired && workload.replacements === replacements) return result;
    this.losses.weChangeTheWorkload();
    this.check(
      !this.unanchored || this.estate.setup.offsetReset === 'earliest',
      1,
      'a group was stopped or rebalanced while a partition had no commit',
    );
    const theirs = deploying && this.estate.clock.now - this.deployedAt > REACTION_MS;
    this.check(!forward || !theirs, 4, 'it did not yield to a deployment');
    // No target has a compare-and-set, so a change between the last read and the write cannot be seen.
    if (readAt < this.count.call) this.count.value = undefined;
    // Whoever finds a dead invocation's intent to stop, and a zero, cannot know whose zero it is.
    if (this.zeroedBeforeIntent && this.estate.invocations.some(({ dead }) => dead)) this.count.value = undefined;
    this.check(this.count.value !== 0, 4, 'it started a service that someone had set to zero');
    this.check(!forward || workload.desired <= Math.max(MAX_TASKS, desired), 5, 'it scaled past maxTasks');
    return result;
  }

  private witnessCommit<T>({ id, plan }: ActionRecord, { group: name, commits }, effect: () => T): T {
    const { kafka, workloads } = this.estate;
    const group = kafka.groups.get(name);
    this.check(group.exists || name === 'standby', 2, `the group ${name} was created`);
    this.check(!group.selfAssigned || group.hung, 2, 'offsets were written while commits were moving');
    const before = new Map(group.commits);
    const result = effect();
    for (const commit of commits) {
      const [place, to] = [placeName(commit), Number(commit.offset)];
      const from = before.get(place);
      this.check(to >= kafka.start && to <= kafka.end, 2, `${place} was set outside its log`);
      // A move up to the log start passes no record that could still be read.
      if (from < to && to <= kafka.startOf(place)) continue;
      if (name !== 'billing' || group.commits.get(place) === from) continue;
      const earlier = this.jumps.findIndex((jump) => jump.action === id && jump.place === place && jump.to === from);
      const [{ from: first = from } = {}] = earlier < 0 ? [] : this.jumps.splice(earlier, 1);
      this.jumps.push({ action: id, place, from: first, to, futile: group.keepsOwnPosition && to > from });
      if (plan.type === 'deadLetter') this.requireCopies(from, to, first);
      this.check(to > from === (plan.type !== 'undo'), 1, `${plan.type} moved ${place} the wrong way`);
      this.check(
        commit.topic === (['catchUp', 'deadLetter'].includes(plan.type) ? 'orders' : 'clicks'),
        1,
        `${plan.type} moved ${place}`,
      );
      const standing = kafka.groups.get('standby').read.size > 0 && workloads.standby.desired > 0;
      this.check(plan.type !== 'catchUp' || standing, 1, 'the main group moved before the standby was reading');
    }
    return result;
  }

  private requireCopies(from: number, to: number, first: number) {
    const copies = new Set(this.estate.kafka.deadLetters.copies);
    for (let offset = from; offset < to; offset++)
      this.check(copies.has(offset), 9, `the group passed offset ${offset}, which is not in the dead-letter topic`);
    this.check(to - first <= MAX_RECORDS, 5, 'it moved more than maxRecords');
  }

  private requireCap() {
    const admitted = Object.values(this.estate.workloads).filter((workload) => {
      const { ledger, progress } = this.estate.itemOf(workload) ?? {};
      const unfinished = ledger?.actions.filter(({ finished }) => !finished) ?? [];
      this.check(unfinished.length <= 1, 5, 'a target has two actions under way');
      return progress && progress.step !== 'admit' && unfinished[0].plan.type !== 'return';
    });
    this.check(admitted.length <= 1, 5, 'the cluster has more actions under way than its cap');
  }

  private check(holds: boolean, promise: number, breach: string) {
    if (!holds) this.broken.push(`Promise ${promise} is broken: ${breach}`);
  }
}
