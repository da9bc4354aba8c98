// Seeded traffic with the traits of real services: a daily curve, quieter weekends, drift, bursts and growth.

import { MINUTE } from '../cases';
import { range } from '../world';
import { DAY, wallClock } from './calendar';

/** How long drift takes to forget where it was. */
const DRIFT_MINUTES = 40;

/** Each rises within a few minutes and dies away more slowly. Most are small, and a few are many times the usual. */
function addBursts(levels, rng, { perDay, height, minutes }) {
  for (let left = rng.poisson((perDay * levels.length * MINUTE) / DAY); left > 0; left--) {
    const [start, rise] = [rng.int(0, levels.length - 1), rng.int(1, 4)];
    const [top, decay] = [height * Math.exp(0.6 * rng.normal()), minutes * rng.between(0.4, 1.6)];
    for (let age = 0; age < rise + 5 * decay && start + age < levels.length; age++)
      levels[start + age] += top * (age < rise ? (age + 1) / rise : Math.exp((rise - age) / decay));
  }
}

/**
 * Gives the level at each second of `world.days`. 1 is the level that it stays under for 95% of the time.
 *
 *   swing     how far the daily curve falls below its peak, as a share of it
 *   humps     peaks a day
 *   weekend   the level on Saturday and Sunday, against a weekday's
 *   drift     the spread of its slow wandering
 *   growth    what it gains each day
 *   bursts    { perDay, height, minutes }
 */
export function traffic(world, { swing = 0.6, humps = 1, weekend = 0.8, drift = 0.06, growth = 0, bursts } = {}) {
  const { rng } = world;
  const [clock, peakHour] = [wallClock(world), rng.between(10, 20)];
  let wander = 0;
  const levels = range((world.days * DAY) / MINUTE + 1).map((minute) => {
    const hour = clock(minute * MINUTE);
    const wave = (peaks) => (1 + Math.cos((2 * Math.PI * peaks * (hour - peakHour)) / 24)) / 2;
    const curve = 1 - swing * (1 - wave(1) ** 0.5 * wave(humps) ** 0.5);
    const intoWeekend = Math.max(0, Math.min(1, Math.max(hour - 6 * 24, 24 - hour) / 3));
    wander += -wander / DRIFT_MINUTES + drift * Math.sqrt(2 / DRIFT_MINUTES) * rng.normal();
    return curve * (1 - (1 - weekend) * intoWeekend) * Math.exp(wander) * (1 + growth) ** ((minute * MINUTE) / DAY);
  });
  if (bursts) addBursts(levels, rng, bursts);
  const high = levels.toSorted((a, b) => a - b)[Math.floor(levels.length * 0.95)];
  return (second) => levels[Math.min(levels.length - 1, Math.floor(second / MINUTE))] / high;
}
