import type { PlanOf } from '../../model/plan';
import { listed } from '../../wording/lists';
import { placeOf } from '../../wording/members';
import type { ActionDefinition } from '../definition';
import { isAskedByHand, triedInIncident } from '../tried';
import { replacesOnlyStuck, stuckMembers } from './stuck-members';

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
  settings: ({ flag, optional }) => ({
    onlyStuck: optional(
      flag(),
      'Whether to evict only the pod, or stop only the ECS task, of a stuck member. With `false` a rollout replaces them all.',
      'true on Kubernetes, otherwise false',
    ),
  }),
  limits: { cooldown: '30m', perDay: 3 },
  needs: (_, rule) => [replacesOnlyStuck(rule) ? 'evict' : 'restart'],
  plan(situation) {
    if (!isAskedByHand(situation) && triedInIncident(situation, 'restart').length > 0) {
      const sentence = 'The consumers were restarted in this incident, and it did not end it.';
      return { reason: 'already-restarted', sentence };
    }
    const obstacle = isAskedByHand(situation) ? undefined : situation.status.restartObstacle;
    if (obstacle) return OBSTACLES[obstacle];
    const stuck = replacesOnlyStuck(situation.rule) ? stuckMembers(situation.status) : [];
    const plan = { type: 'restart', ...(stuck.length > 0 && { stuck }) } as const;
    return { plan, reason: 'replace-tasks', sentence: `Restart ${whom(plan)}, and check that offsets move again.` };
  },
  describe: (plan) => `restart ${whom(plan)}`,
};

/** Only the remediator can tell whether an address is one task's, unless the sampler has named its pod. */
function whom({ stuck = [] }: PlanOf<'restart'>): string {
  if (stuck.length === 0) return 'the consumers';
  const places = [...new Set(stuck.map(placeOf))];
  const doubt = stuck.every(({ pod }) => pod) ? '' : ' (or all, if the target cannot tell which that is)';
  return `the ${places.length > 1 ? 'consumers' : 'consumer'} on ${listed(places)}${doubt}`;
}
