// Every reason code. Users' programs match on them, so none is ever renamed or removed.

/**
 * Only a `permanent` refusal lets the policy try a harsher action. A `transient` one is waited for, and is paged once
 * it has outlasted `timeouts.start`. A `decision` says what the policy chose, and a `result` how an action ended.
 */
type Kind = 'transient' | 'permanent' | 'decision' | 'result';

/**
 * `expected`: a wait that is never paged, since it ends at a known time, is someone's doing or has an alarm of its own.
 * `routine`: a wait that follows every action, and so explains nothing in a post-mortem.
 * `no-commit`: one commit, or one line of the rule, ends it.
 * `shared`: it is about the target, and so stands in the way of several actions alike.
 */
type Trait = 'expected' | 'routine' | 'no-commit' | 'shared';

type Entry = readonly [kind: Kind, meaning: string, ...traits: Trait[]];

export const REASONS = {
  'action-under-way': ['transient', 'Another action is under way on the same target.', 'expected', 'routine'],
  'alarm-not-on': [
    'transient',
    "None of the rule's alarms is in ALARM with its actions enabled.",
    'expected',
    'routine',
  ],
  'api-error': ['transient', 'A call to AWS or Kafka failed.'],
  'cluster-busy': ['transient', 'The cluster has `maxConcurrentActions` actions under way.'],
  'cluster-outage': ['transient', 'Brokers are failing, or groups are catching up after an outage.', 'expected'],
  cooldown: ['transient', "The action's cooldown or daily budget ends soon.", 'expected'],
  'deployment-under-way': ['transient', 'The policy saw a deployment of the target.'],
  'disruption-budget': ['transient', 'A PodDisruptionBudget does not let the pod be evicted.'],
  'group-missing': ['transient', 'Kafka has no group with this id.'],
  'held-by-schedule': ['transient', "One of the rule's schedules holds actions back at this hour.", 'expected'],
  'in-use': ['transient', 'Another action or override is using the same parameter, standby or target.'],
  'just-tried': ['transient', 'The same action failed less than a minute ago.', 'expected'],
  'manual-mode': ['transient', 'The rule went into `manual` mode while an automatic action ran.'],
  measuring: ['transient', "The group's rates are not steady enough to act on.", 'expected', 'routine'],
  'no-commit-history': [
    'transient',
    'The stuck partitions have not been seen to be committed more often than now.',
    'expected',
  ],
  'observe-mode': ['transient', 'The rule only observes, so the plan is shown and not carried out.'],
  'partial-data': ['transient', 'Part of the group, or another group on its target, cannot be read.'],
  paused: ['transient', 'Someone has paused automation.', 'expected'],
  'rule-changed': ['transient', 'A deploy has changed or removed the rule that allowed this.'],
  settling: ['transient', 'The last action, resize or deployment has not shown its effect yet.', 'expected', 'routine'],
  'stale-data': ['transient', 'The sampler has not reported on the group lately.', 'expected'],
  'standby-busy': ['transient', 'The standby has members, or is still reading an earlier backlog.'],
  'standby-reading': ['transient', 'The standby has records left to read, so it is not stopped.'],
  'target-at-zero': ['transient', 'Someone has scaled the target to zero. Lagwarden does not start it.'],
  'target-busy': ['transient', "Another invocation holds the target's lease.", 'routine'],
  'target-changed': ['transient', 'Someone else changed the target during the action. Their setting stays.'],
  'target-deploying': ['transient', 'A step saw a deployment of the target.'],
  'target-running': ['transient', "The standby's target is running, and must be stopped first."],
  'target-unreadable': ['transient', "The target's state could not be read."],
  'tasks-just-started': [
    'transient',
    'The tasks have only just started, and a restart would begin that again.',
    'expected',
  ],
  'tasks-not-running': ['transient', 'The target runs fewer tasks than it is set to, or they have not joined.'],
  'tasks-starting': ['transient', 'New tasks have not joined the group yet.', 'expected', 'routine'],
  'timed-out': ['transient', 'A step waited longer than its timeout.'],
  unreadable: ['transient', 'Kafka did not answer for a group or a partition that a step needs.'],
  'already-applied': ['permanent', "The parameter already has Lagwarden's value."],
  'already-restarted': ['permanent', 'The consumers were restarted once in this incident.'],
  'already-set': ['permanent', 'Someone else has already set the parameter to that value.'],
  'already-tried': ['permanent', 'The action was tried in this incident and did not help.'],
  backfill: ['permanent', 'Someone made the backlog by moving offsets back, so it is not skipped.'],
  'budget-spent': ['permanent', 'The target has had `perDay` of this action in 24 hours.'],
  'count-changed': ['permanent', 'Someone else changed the task count. Lagwarden keeps their value.'],
  'dead-letter-unfit': ['permanent', 'The dead-letter topic is missing, or would not take or keep the copies.'],
  draining: ['permanent', 'The backlog is draining by itself.', 'expected', 'routine'],
  'gentler-first': ['permanent', 'Only a missing commit blocks an action that would keep the records.'],
  'group-full': ['permanent', 'More tasks would take a share group past `group.share.max.size` members.'],
  'gitops-reverted': ['permanent', 'A stop was undone on a workload that Argo CD or Flux manages.', 'shared'],
  'max-records': ['permanent', 'More than `maxRecords` records lie between the commit and the offset that was named.'],
  'max-tasks': ['permanent', 'The target runs `maxTasks` tasks, or its own maximum.'],
  'no-backlog': ['permanent', 'No reorder-tolerant partition has a backlog.'],
  'no-dead-letter-topic': ['permanent', 'The rule names no dead-letter topic for the topic.'],
  'no-even-split': ['permanent', 'No permitted task count would take a partition from the busiest member.'],
  'may-be-delayed': ['transient', 'Records are read at one age, which may be a deliberate delay.', 'expected'],
  'no-members': ['permanent', 'The group shows no members, so more tasks would get no partitions.'],
  'not-drop-tolerant': ['permanent', 'The rule does not list the topic in `dropTolerant`.'],
  'not-enabled': ['permanent', 'A step found that the rule does not enable the action.'],
  'not-more-tasks': ['permanent', 'The target already runs that many tasks.'],
  'not-old-enough': ['permanent', 'No drop-tolerant record is older than `whenOlderThan` yet.', 'expected'],
  'not-reorder-tolerant': ['permanent', 'The rule does not list the topic in `reorderTolerant`.'],
  'not-singled-out': ['permanent', 'Nothing points to a bad record on one partition, so a person must name it.'],
  'nothing-to-move': ['permanent', 'The group is past that record, or the partition does not hold it.'],
  'nothing-to-skip': ['permanent', 'No drop-tolerant partition has records that are old enough.'],
  'parameter-missing': ['permanent', 'The SSM parameter does not exist.'],
  'parameter-secret': ['permanent', 'The SSM parameter is a SecureString, which Lagwarden does not touch.'],
  'partition-limit': ['permanent', 'More tasks would get no partitions.'],
  'records-unreadable': ['permanent', 'The records are corrupt, too large to copy, or may not be read.'],
  'restart-first': ['permanent', 'The rule enables `restart`, and none has been tried on this stall.'],
  'retention-first': ['permanent', 'Retention could delete unread records before the action ends.', 'shared'],
  'scaling-did-not-help': ['permanent', 'Output did not rise with more tasks, so the resize is reverted.'],
  'share-group': ['permanent', 'The action moves offsets, and a share group has no commits to move.', 'shared'],
  'side-door': ['permanent', 'A step found a partition with no usable commit, which a reset could skip.', 'no-commit'],
  'stop-timed-out': ['permanent', 'The target did not stop in time earlier in this incident.', 'shared'],
  'stuck-again': ['permanent', 'The group is stuck again soon after records were moved to a dead-letter topic.'],
  'target-cannot': ['permanent', 'The target cannot do what the action needs. The sentence says why.', 'shared'],
  'target-missing': ['permanent', 'The target does not exist.', 'shared'],
  'too-many-partitions': ['permanent', 'The action would move the offsets of more than 2,500 partitions.'],
  'would-reset-offsets': ['permanent', 'The sampler saw a partition with no usable commit.', 'no-commit'],
  'action-not-enabled': ['decision', 'Someone asked for an action that the rule does not enable.'],
  'add-tasks': ['decision', 'The plan is to add tasks.'],
  'awaiting-approval': ['decision', 'The rule is in `manual` mode, and a person must approve the plan.'],
  'boost-did-not-help': ['decision', 'Output did not rise with the boost, so it is reverted.'],
  'degrade-did-not-help': ['decision', 'Output did not rise with the degrade, so it is reverted.'],
  'drop-backlog': ['decision', 'The plan is to skip the backlog.'],
  'group-gone': ['decision', 'The group no longer exists, so its override is reverted.'],
  'incident-over': ['decision', 'The incident is over, so the parameter is reverted.'],
  'input-allows': ['decision', 'The backlog is gone and fewer tasks can take the input.'],
  'input-still-high': ['decision', 'The extra tasks stay while input is high.'],
  'loan-needed': ['decision', 'The override stays until the backlog or the incident is over.'],
  'move-bad-record': ['decision', 'The plan is to move a bad record to its dead-letter topic.'],
  'needs-a-person': ['decision', 'No automatic action is safe or useful for this diagnosis.'],
  'no-action-enabled': ['decision', 'The rule enables none of the actions that could help.'],
  'no-incident': ['decision', 'The group has no open incident.'],
  'nothing-left': ['decision', 'Each enabled action was passed over, for different reasons.'],
  'plan-outdated': ['decision', "The approved plan is no longer the policy's plan."],
  'range-read': ['decision', 'The standby has read its range, so it is stopped.'],
  redrive: ['decision', 'An operator put dead-lettered records back on their topic.'],
  'replace-tasks': ['decision', 'The plan is to restart the consumers.'],
  restore: ['decision', 'An operator or a deploy asked to revert what Lagwarden changed.'],
  'set-parameter': ['decision', 'The plan is to set the parameter.'],
  undo: ['decision', 'The plan is to undo a skip.'],
  'use-standby': ['decision', 'The plan is to hand the backlog to the standby.'],
  'already-undone': ['result', 'The skip has been undone already.'],
  assumed: ['result', 'A dry run counts the action as carried out.'],
  boosted: ['result', 'The boost parameter was set.'],
  'commit-refused': ['result', 'Kafka refused the new offsets.'],
  'consumers-not-back': ['result', 'The offsets were moved, and no consumer came back in time.'],
  'copy-failed': ['result', 'The dead-letter topic refused the copies, or does not hold them.'],
  'dead-lettered': ['result', 'Records were moved to the dead-letter topic, and the partition moves again.'],
  degraded: ['result', 'The degrade parameter was set.'],
  'deployment-failed': ['result', "The restart's deployment failed."],
  'did-not-take': ['result', 'The offsets that were read back are not those that were committed.'],
  'group-not-empty': ['result', 'A consumer joined the group while it was stopped.'],
  'handed-over': ['result', 'The standby has the backlog, and the main group is at the head.'],
  'invalid-payload': ['result', 'The payload is wrong. The sentence names the key.'],
  'no-loan': ['result', 'There is no override to revert.'],
  'no-such-skip': ['result', 'No finished skip of this group has that id.'],
  'no-target': ['result', 'The rule has no target.'],
  'not-admitted': ['result', 'The action was turned away before its first step.'],
  'nothing-to-undo': ['result', 'Retention has deleted the skipped records, or the group is before them.'],
  'offsets-moved': ['result', 'Someone else committed while the group was stopped.'],
  'out-of-range': ['result', 'The offset to commit is no longer in the log.'],
  overwritten: ['result', 'The consumers went back to a position that they keep outside Kafka.'],
  'parameter-changed': ['result', 'Someone else changed the parameter during the action. Their value stays.'],
  'partial-commit': ['result', 'Kafka accepted the new offsets on only some partitions.'],
  'records-at-risk': ['result', 'The change was made, and records may have gone unread meanwhile.'],
  restarted: ['result', 'The tasks were replaced, and offsets move again.'],
  restored: ['result', 'A restore called the action off.'],
  returned: ['result', 'The override was reverted.'],
  scaled: ['result', 'Tasks were added.'],
  skipped: ['result', 'The backlog was skipped.'],
  'standby-overtaken': ['result', 'Retention deleted part of the range before the standby read it.'],
  'standby-topics': ['result', 'The standby reads a topic that is not in `reorderTolerant`.'],
  'still-stuck': ['result', 'The tasks were replaced or records were moved, and the commit still does not move.'],
  unconfirmed: ['result', 'The change may have been made, and could not be verified.'],
  'under-way': ['result', 'The action outlasted the invocation, and the schedule carries it on.'],
  undone: ['result', 'The group is back where the skip found it.'],
  'unknown-group': ['result', 'The sampler has not seen the group.'],
  yielded: ['result', 'Someone else changed the setting, so Lagwarden did not revert it.'],
} as const satisfies Record<string, Entry>;

export type ReasonCode = keyof typeof REASONS;

export interface Reason {
  readonly reason: ReasonCode;
  readonly sentence: string;
}

export function isPermanent({ reason }: Reason): boolean {
  return REASONS[reason][0] === 'permanent';
}

/** It also takes what the journal stores as a reason, which for a step is the step's name. */
export function hasTrait({ reason }: { readonly reason: string }, trait: Trait): boolean {
  const entry: Entry | undefined = REASONS[reason as ReasonCode];
  return entry?.slice(2).includes(trait) ?? false;
}
