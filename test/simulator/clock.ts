export const START = Date.parse('2026-03-02T03:00:00Z');
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

/** Virtual time. It moves only when every invocation is waiting for it. */
export class Clock {
  now = START;
  private readonly timers: { at: number; fire: () => void }[] = [];

  after(ms: number, fire: () => void) {
    const at = this.now + ms;
    this.timers.splice(this.timers.findLastIndex((timer) => timer.at <= at) + 1, 0, { at, fire });
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve));
  }

  /** Lets `ms` pass, or less if `done` comes true. */
  async pass(ms: number, done = () => false) {
    const until = this.now + ms;
    for (;;) {
      await new Promise(setImmediate);
      if (done()) return;
      const timer = this.timers[0];
      if (!timer || timer.at > until) break;
      this.timers.shift();
      this.now = timer.at;
      timer.fire();
    }
    this.now = until;
  }
}
