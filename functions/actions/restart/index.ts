import type { ActionDefinition } from '../definition';
import { isAskedByHand, triedInIncident } from '../tried';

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
    const sentence = 'Restart the consumers, and check that offsets move again.';
    return { plan: { type: 'restart' }, reason: 'replace-tasks', sentence };
  },
  describe: () => 'restart the consumers',
};
