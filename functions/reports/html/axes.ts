// Round values at which to label an axis.

const MAX_TICKS = 4;
const MAX_TIME_TICKS = 8;
const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const TIME_STEPS = [1, 2, 5, 10, 15, 30, MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE].concat(
  [1, 2, 3, 6, 12].map((hours) => hours * HOUR),
);

/** From zero to at least `max`, in whole steps of 1, 2 or 5 times a power of ten. */
export function countTicks(max: number): number[] {
  return upTo(max, decimalStep(max / MAX_TICKS));
}

export function secondsTicks(max: number): number[] {
  return upTo(max, timeStep(max / MAX_TICKS));
}

/** Epoch milliseconds, each with its label in UTC. */
export function timeTicks(from: number, to: number): { at: number; label: string }[] {
  const seconds = timeStep((to - from) / 1000 / MAX_TIME_TICKS);
  const stepMs = seconds * 1000;
  const first = Math.ceil(from / stepMs) * stepMs;
  return Array.from({ length: Math.floor((to - first) / stepMs) + 1 }, (_, index) => {
    const at = first + index * stepMs;
    const text = new Date(at).toISOString();
    const newDay = seconds >= HOUR && at % (DAY * 1000) === 0;
    return { at, label: newDay ? text.slice(5, 10) : text.slice(11, seconds < MINUTE ? 19 : 16) };
  });
}

function upTo(max: number, step: number): number[] {
  return Array.from({ length: Math.max(1, Math.ceil(max / step)) + 1 }, (_, index) => index * step);
}

function decimalStep(atLeast: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, atLeast)));
  return power * ([1, 2, 5].find((factor) => factor * power >= atLeast) ?? 10);
}

function timeStep(atLeast: number): number {
  return TIME_STEPS.find((step) => step >= atLeast) ?? DAY * decimalStep(atLeast / DAY);
}
