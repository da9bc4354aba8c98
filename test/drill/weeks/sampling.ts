import { MINUTE } from '../cases';

const LATEST_SECONDS = 10;

/** Moves the world on to each time at which a sample is taken. A schedule is neither punctual nor perfectly reliable. */
export function* sampleTimes(world, clock, { until, every = MINUTE, blind = () => false, missed = 0.005 }) {
  for (let due = (Math.floor(world.now / every) + 1) * every; due <= until; due += every) {
    world.advanceTo(due + clock.int(0, LATEST_SECONDS));
    if (clock.next() >= missed && !blind(world.now)) yield world.now;
  }
}
