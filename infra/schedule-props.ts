// The props of a rule's schedules.

/** It takes one of `during` and `outside`. */
export interface ScheduleProps {
  /** An IANA zone, such as `Europe/Berlin` or `UTC`. */
  readonly timeZone: string;

  /**
   * The hours in which it holds back, such as a maintenance window.
   * @default - all hours but those of `outside`
   */
  readonly during?: HoursProps | readonly HoursProps[];

  /**
   * The only hours in which it does not, such as office hours.
   * @default - all hours but those of `during`
   */
  readonly outside?: HoursProps | readonly HoursProps[];

  /**
   * What is held back. Data at risk still pages, and what an action has changed is still put back.
   * @default ['pages']
   */
  readonly hold?: readonly ('pages' | 'actions')[];
}

export interface HoursProps {
  /**
   * The days on which the hours start, such as `'mon-fri'` or `['sat', 'sun']`.
   * @default 'daily'
   */
  readonly days?: string | readonly string[];

  /**
   * A time of day.
   * @default '00:00'
   */
  readonly from?: string;

  /**
   * When they end. A time before `from` is on the next day.
   * @default '24:00'
   */
  readonly to?: string;
}
