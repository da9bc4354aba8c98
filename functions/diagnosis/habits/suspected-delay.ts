import type { Row } from '../row';
import { HABIT } from '../thresholds';
import type { View } from '../view';
import { isLevel } from './delay';

/** Records are being read at one age, though not yet for long enough to be sure of a delay. */
export function mayBeDelayed({ behind, cursors, now, timing, rule, present, sample }: View): boolean {
  const isSuspect = ({ topic }: Row): boolean => {
    const { level, prompt } = cursors.get(topic)?.habits ?? {};
    return !prompt && !!level && (isLevel(level, now, 0) || now - level.since < HABIT.suspectedWindows * timing.window);
  };
  if (rule.habits === false || behind.length === 0 || !behind.every(isSuspect)) return false;
  const from = Math.max(present.steadySince, now - timing.window);
  const ages = present.points.filter(({ time }) => time >= from).map(({ floorAgeMs }) => floorAgeMs);
  return Math.max(...ages) - Math.min(...ages) <= HABIT.suspectedSlackSamples * sample.sampleEveryMs;
}
