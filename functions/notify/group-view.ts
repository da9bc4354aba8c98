import type { Rule } from '../model/config';
import type { Decision, RevertCheck } from '../model/decision';
import type { ActionRecord, Override, Pause } from '../model/ledger';
import type { GroupStatus, Incident } from '../model/status';
import type { News } from '../store/notification-log';
import type { Hold } from './hold';
import type { Page } from './page';

/** `on` is the key of the target whose ledger holds it. */
export type OnTarget<T> = T & { readonly on: string };

/** All that one run knows of one group. */
export interface GroupView {
  readonly now: number;
  readonly cluster: string;
  readonly group: string;
  /** Absent once no rule matches the group. */
  readonly rule?: Rule;
  readonly status?: GroupStatus;
  readonly decision?: Decision;
  readonly alarmed: boolean;
  /** The group's own, oldest first. */
  readonly actions: readonly OnTarget<ActionRecord>[];
  /** Other groups' actions on the same target that may have cost this group records. */
  readonly costly: readonly ActionRecord[];
  readonly overrides: readonly OnTarget<Override>[];
  /** Absent when this run did not look. */
  readonly revertCheck?: RevertCheck;
  readonly pause?: Pause;
  readonly hold?: Hold;
  /** None of the rule's channels takes notices. */
  readonly pagesOnly?: boolean;
  /** The last status of an incident that has ended, perhaps some samples ago. */
  readonly ended?: GroupStatus;
}

/** Something true now. It is told once, because its key is remembered. */
export interface Fact {
  readonly key: string;
  readonly urgency: Page['urgency'];
  readonly headline: string;
  /** Set where it is more than the diagnosis: a turn for the worse in an outage. */
  readonly news?: News;
  /** It may be a wobble: not worth a message of its own yet. */
  readonly pending?: boolean;
  readonly action?: ActionRecord;
  /** One whose revert is overdue. */
  readonly override?: Override;
}

export interface Notification {
  readonly kind: Page['kind'];
  readonly urgency: Page['urgency'];
  readonly headline: string;
  readonly incident?: Incident;
  readonly news: readonly News[];
  /** The actions that it reports. */
  readonly actions: readonly ActionRecord[];
  readonly overdue: boolean;
  /** Incidents paged in the last week, this one included. */
  readonly incidentsThisWeek: number;
}
