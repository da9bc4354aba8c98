import type { ActionType, Mode } from '../../functions/model/config';
import { DEAD_LETTER_TOPIC } from './dead-letters';
import type { Kind, Workload } from './workload';

export type ActionName = ActionType;

export interface Setup {
  kind: Kind;
  mode: Mode;
  /** Those of `billing`. Its neighbour `audit` may scale, and `search`, on a service of its own, may skip. */
  actions: ActionName[];
  /** Whether a parameter takes a restart. */
  reload?: boolean;
  /** Whether `billing` scales early. */
  early?: boolean;
  sampleEvery?: string;
  keep?: string;
  dropTolerant?: string[];
  /** Long enough to outlast the lease of an invocation that crashed, so that its successor goes on. */
  patient?: boolean;
  /** The rules of `billing` and `audit` are gone. */
  removed?: boolean;
  /** They have `ignore: true`, and all else as before. */
  ignored?: boolean;
  offsetReset?: 'earliest';
  /** The group whose rule lists the idle topic. */
  listsIdle?: string;
  schedules?: object[];
  limits?: { cooldown?: string; perDay?: number };
}

export const PARAMETERS = { boost: '/billing/batch', degrade: '/billing/shed' };
export const MAX_TASKS = 12;
export const MAX_RECORDS = 27;

export function configFor(setup: Setup, workloads: Record<string, Workload>) {
  const { mode, keep, limits, dropTolerant = ['clicks'], reload: restart = false } = setup;
  const wait = setup.patient ? '200s' : '30s';
  const all = {
    scale: { maxTasks: MAX_TASKS },
    restart: {},
    boost: { parameter: PARAMETERS.boost, value: 'large', restart },
    catchUp: { reorderTolerant: ['orders'], standby: { group: 'standby', target: workloads.standby.target, tasks: 2 } },
    degrade: { parameter: PARAMETERS.degrade, value: 'shed', restart },
    deadLetter: { topics: { orders: DEAD_LETTER_TOPIC }, maxRecords: MAX_RECORDS },
    skip: { dropTolerant, whenOlderThan: '15m', keep },
  };
  const rule = (match: string, workload: Workload, actions: ActionName[]) => ({
    match,
    mode,
    ignore: setup.ignored && match !== 'search',
    offsetReset: setup.offsetReset,
    schedules: setup.schedules,
    topics: match === 'search' ? [] : ['payments', ...(match === setup.listsIdle ? ['refunds'] : [])],
    target: workload.target,
    timeouts: { stop: wait, start: wait, settle: '20s' },
    actions: Object.fromEntries(
      actions.map((name) => [
        name,
        { ...all[name], ...limits, ...(name === 'scale' && match === 'billing' && { early: setup.early }) },
      ]),
    ),
  });
  const sharing = [rule('billing', workloads.billing, setup.actions), rule('audit', workloads.billing, ['scale'])];
  return {
    sampleEvery: setup.sampleEvery,
    // The promises are judged by each group's own pages.
    channels: { default: { grouping: false } },
    clusters: { main: { bootstrap: 'b-1.example.com:9092', maxConcurrentActions: 1 } },
    groups: [...(setup.removed ? [] : sharing), rule('search', workloads.search, ['skip'])],
  };
}
