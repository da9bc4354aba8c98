import type * as fields from '../fields';
import type { Grant, Places } from '../model/grant';

/** The pure half of a kind of target. Its driver is beside it. */
export interface TargetKind<Config> {
  readonly doc: string;
  /** Reading its state invokes the user's own code, which could do anything. So only a rule that may act reads it. */
  readonly invokes?: true;
  /** Its driver can replace single tasks. */
  readonly evicts?: true;
  settings(using: typeof fields): fields.Spec<Omit<Config, 'type' | 'connection'>>;
  /** What tells two targets of this kind apart. It is stored. */
  key(target: Config): string;
  isAutoScaled?(target: Config): boolean;
  grants(target: Config, places: Places): Grants;
}

/** Both functions `read`. The remediator also reads to `plan`, and where a rule allows changes `tasks` or `scaling`, or may `evict`. */
export type Grants = Readonly<Partial<Record<'read' | 'plan' | 'tasks' | 'scaling' | 'evict', readonly Grant[]>>>;
