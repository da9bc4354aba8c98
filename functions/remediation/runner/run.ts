// An unfinished action, as one try at one of its steps sees it.

import type { ActionRecord, Ledger } from '../../model/ledger';
import { ruleFor } from '../../model/matching';
import type { Plan } from '../../model/plan';
import { Refusal } from '../../model/refusal';
import { readDeployment } from '../../store/deployment';
import type { LedgerItem, Progress } from '../../store/ledgers';
import type { ManagedTarget } from '../../targets/managed-target';
import { duration } from '../../wording/figures';
import type { Dependencies } from '../dependencies';
import { type GroupUnderRule, requirePermission } from './permission';
import type { Next, Order } from './step';

export interface Attempt {
  /** The step has not run before, here or anywhere, so its change cannot have been made. */
  readonly untried: boolean;
  /** Someone wants everything back now: nothing goes forward and nothing is watched. */
  readonly restoring: boolean;
  readonly lastError?: string;
}

export class Run<P extends Plan = Plan> {
  readonly target: ManagedTarget;

  constructor(
    readonly deps: Dependencies,
    readonly item: LedgerItem,
    readonly record: ActionRecord & { readonly plan: P },
    readonly progress: Progress,
    readonly attempt: Attempt,
  ) {
    this.target = deps.target(item.ledger.target);
  }

  /** How long the action has been at this step. */
  get elapsedMs(): number {
    return this.deps.now() - this.progress.since;
  }

  /** What an earlier step wrote down for this one. */
  saved<Key extends keyof Progress>(key: Key): NonNullable<Progress[Key]> {
    const value = this.progress[key];
    if (value === undefined) throw new Error(`The step ${this.progress.step} was stored without its ${key}.`);
    return value as NonNullable<Progress[Key]>;
  }

  /** Refuses unless the action may still go forward. The deadline is judged first, as it needs nothing read. */
  async proceed(limitMs: number, awaited: string): Promise<GroupUnderRule> {
    if (this.attempt.restoring)
      throw new Refusal('restored', 'It was called off so that everything could be put back.');
    this.requireTime(limitMs, awaited);
    return requirePermission(this.deps, this.record, this.item.ledger);
  }

  requireTime(limitMs: number, awaited: string): void {
    if (this.elapsedMs <= limitMs) return;
    const { lastError } = this.attempt;
    const cause = lastError ? ` The last error was: ${lastError}` : '';
    throw new Refusal('timed-out', `It waited over ${duration(limitMs / 1000)} for ${awaited}.${cause}`);
  }

  isOverdue(limitMs: number): boolean {
    return this.attempt.restoring || this.elapsedMs > limitMs;
  }

  /** For a step that only looks. Whatever goes wrong is tried again until `limitMs`, and then gives undefined. */
  async look<T>(limitMs: number, read: (subject: GroupUnderRule) => Promise<T>): Promise<T | undefined> {
    try {
      const { cluster, group } = this.record;
      const { config } = await readDeployment(this.deps.table);
      const rule = ruleFor(config, cluster, group);
      return rule && (await read({ deps: this.deps, config, rule, group }));
    } catch (error) {
      if (this.isOverdue(limitMs)) return undefined;
      throw error instanceof Refusal ? new Error(error.message) : error;
    }
  }

  /** The wait to return, until this step has `seen` the same thing for `forMs`. Undefined never counts. */
  untilSteady(seen: string | undefined, forMs: number): Next | undefined {
    const { steady } = this.progress;
    if (steady?.seen === seen) return steady && this.deps.now() - steady.since >= forMs ? undefined : { wait: true };
    return { wait: true, progress: { steady: seen === undefined ? undefined : { seen, since: this.deps.now() } } };
  }
}

export interface Action<P extends Plan = Plan> {
  /** Measures again, changes nothing, and throws a refusal or says what to start from. A dry run ends here. */
  prepare(subject: GroupUnderRule, order: Order<P>, ledger: Ledger): Promise<Partial<Progress>>;
  /** The step that follows admission. */
  readonly first: string;
  readonly steps: Steps<P>;
}

/** A step that throws a refusal ends the action, through `release` if the target is stopped. */
export type Steps<P extends Plan = Plan> = Readonly<Record<string, (run: Run<P>) => Promise<Next>>>;
