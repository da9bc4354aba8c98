// Promise 1 for the records that `auto.offset.reset` passes over, judged from what the consumers really did.

import { type ActionRecord, underWay } from '../../functions/model/ledger';
import type { Estate } from './estate';
import type { Reset } from './kafka';
import { pagesOf } from './pages';

interface Loss extends Reset {
  action: ActionRecord;
  stop: boolean;
  restore: boolean;
  /** The groups that Lagwarden could not know to run on the service. */
  unknown: string[];
}

export class Losses {
  /** Something went wrong while the action ran, so it may not have been able to commit. */
  disturbed = false;
  /** Kafka was out of reach, or a restore, which never reads it, took over. Retention is then the sampler's to find. */
  blind = false;
  private cause?: Omit<Loss, keyof Reset>;
  private readonly ours: Loss[] = [];

  constructor(private readonly estate: Estate) {
    estate.kafka.onReset = (reset) => this.cause && this.ours.push({ ...reset, ...this.cause });
  }

  /** Whoever changed the workload last has caused the next reset. */
  weChangeTheWorkload() {
    const { ledger, progress } = this.estate.itemOf(this.estate.workloads.billing);
    const action = underWay(ledger);
    this.cause = {
      action,
      stop: progress.change?.kind === 'stop',
      unknown: ['billing', 'audit'].filter((name) => this.isUnknown(name)),
      restore: progress.forced !== undefined && !progress.positions,
    };
  }

  someoneChangesTheWorkload() {
    this.estate.kafka.advance();
    this.cause = undefined;
  }

  /** Once its rule is gone, only the ledger says that a group runs on the service, and only Kafka what it reads. */
  private isUnknown(name: string) {
    const { config, kafka, actions } = this.estate;
    if (config.groups.some(({ match }) => match === name)) return false;
    return kafka.groups.get(name).selfAssigned || !actions.some(({ group }) => group === name);
  }

  async breaches(): Promise<string[]> {
    const breaches: string[] = [];
    // What a restore ended is told by the next run.
    if (this.ours.length > 0) await this.estate.tickFor(2);
    const pages = this.ours.length > 0 ? await pagesOf(this.estate) : [];
    for (const { group, place, from, to, overtaken, action, stop, restore, unknown } of this.ours) {
      // A consumer that was reset and left without a commit has cost nothing: the next one began before it.
      const stretches = this.estate.kafka.groups.get(group).read.get(place) ?? [];
      if (stretches.some(([first, next]) => first <= from && from < next)) continue;
      const what = `${action.plan.type} made ${group} pass over ${place} from ${from} to ${to}`;
      // Records that someone deletes in mid-stop give no warning, and only a commit can save those that follow them.
      const deleted = overtaken && this.estate.kafka.deleted.has(place);
      if (stop && !(deleted && this.disturbed)) breaches.push(`a stop for ${what}`);
      if (restore || (deleted && this.blind) || (action.plan.type === 'return' && unknown.includes(group))) continue;
      const { finished } = this.estate.actions.find(({ id }) => id === action.id);
      if (finished.outcome === 'done') breaches.push(`${what}, and was done`);
      const told = pages.filter(
        (page) => page.group === group || page.text.includes('did not see the consumers return'),
      );
      if (!told.some(({ text }) => covers(text, place, from, to)))
        breaches.push(`${what}, and nobody was told. ${finished.sentence}`);
    }
    return breaches;
  }
}

function covers(text: string, place: string, from: number, to: number) {
  const ranges = text.matchAll(new RegExp(`${place} (?:offsets|from offset) (\\d+)(?:-(\\d+))?`, 'g'));
  return [...ranges].some(([, first, last = Infinity]) => Number(first) <= from && Number(last) >= to - 1);
}
