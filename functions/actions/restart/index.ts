import type { ActionDefinition } from '../definition';
import { isAskedByHand, triedInIncident } from '../tried';

const OBSTACLES = {
  unproven: {
    reason: 'no-commit-history',
    sentence: 'These partitions have not been seen to be committed more often than this, so it may be their habit.',
  },
  'just-started': {
    reason: 'tasks-just-started',
    sentence: 'The tasks have only just started. They may be restoring state, and a restart would begin that again.',
  },
} as const;

export const restart: ActionDefinition<'restart'> = {
  doc: 'Replace the tasks, once an incident.',
  settings: () => ({}),
  limits: { cooldown: '30m', perDay: 3 },
  needs: () => ['restart'],
  plan(situation) {
    if (!isAskedByHand(situation) && triedInIncident(situation, 'restart').length > 0) {
      const sentence = 'The consumers were restarted in this incident, and it did not end it.';
      return { reason: 'already-restarted', sentence };
    }
    const obstacle = isAskedByHand(situation) ? undefined : situation.status.restartObstacle;
    if (obstacle) return OBSTACLES[obstacle];
    const sentence = 'Restart the consumers, and check that offsets move again.';
    return { plan: { type: 'restart' }, reason: 'replace-tasks', sentence };
  },
  describe: () => 'restart the consumers',
};
