// The numbers that decide a diagnosis, a size or a revert. A name ends in its unit: the rule's windows (ten minutes by
// default), samples, commit intervals, a share or a ratio. "Tuned" means tuned on the simulated incidents of test/drill.

import { DAY, HOUR, MINUTE } from '../model/time';

/** How long evidence must last. */
export const EVIDENCE = {
  stallWindows: 0.55, // Longer than the short commit interval that a group's partitions share.
  stallIntervals: 2, // One commit may be missed.
  pastDeclaredWindows: 0.3, // Grace after `commitEvery`. Tuned.
  suspicionWindows: 0.25, // From here a stall makes rates meaningless. Tuned.
  rateWindows: 0.4, // Rates are measured over this. Tuned.
  rateIntervals: 2.2, // The span of a rate must hold two commits.
  leastRateWindows: 0.15, // Two intervals between samples, allowing for a late one.
  riseWindows: 0.4, // A shorter rise may be a passing spike. Tuned.
  riseIntervals: 0.5, // A commit shows a rise half an interval late, on average.
  recoveryWindows: 0.15, // Two more samples confirm a recovery.
  jitterWindows: 1 / 40, // Differences in age below this are noise. Tuned.
  jitterIntervals: 0.1, // Batch commits drift. Tuned.
  memoryWindows: 2, // This window is compared with the one before.
  adjacentSamples: 2.5, // Readings this close count as consecutive: one may be missed, and the next late.
  staleSamples: 3.5, // Two samples may be missed, and the third late.
  interruptionWindows: 0.45, // After a longer gap in the samples, rates and trends start again. Tuned.
  missingGroupWindows: 1 / 12, // A coordinator that is moving can hide a group for a moment.
  slightlyLateWindows: 0.1, // Less is not worth a mention. Tuned.
} as const;

/** What is learned of a group. */
export const BASELINE = {
  longestIntervalWindows: 0.5, // The most for that shared interval. Each partition learns a longer one for itself.
  waitingWindows: 1 / 8, // A wait counts if records arrived this soon after it began. Tuned.
  fleetWindows: 0.25, // The usual members and tasks are those of this long before the trouble. Tuned.
  troughWindows: 0.5, // Trouble is dated from the last trough of lag, but no further back. Tuned.
  onsetWindows: 0.2, // Trouble takes a sample or two to show.
  leastInputWindows: 0.1, // An input rate needs two samples.
  watchedWindows: 1.8, // Usual ages need nearly two windows of samples.
  earlierWindows: 0.9, // They come from the window before last, allowing for a late sample.
  leastFreshSamples: 3, // A quiet topic shows nothing of how the group commits.
  mostQuietSamples: 2, // Nor does a window in which more samples than this had no commit.
  ageRatio: 2, // An age that climbs because commits and samples drift never doubles within a window.
  memberlessCommits: 2, // One commit with no member may be an operator's reset. Two are a consumer's.
} as const;

/** How long a partition's commit may stand still. */
export const PATIENCE = {
  shortestWindows: 0.175, // Two samples without a commit, allowing for an early one.
  seasonedMs: DAY, // A group gets the short timeout once it has been seen at every hour.
  hiccupRatio: 1.5, // To the longest pause that ended by itself. Tuned.
  jobGraceShare: 0.25, // Of the time between runs: how late a job may start. Tuned.
  unownedWindows: 1.2, // Clients look for new partitions every five minutes, and sarama every ten.
  presenceIntervals: 3, // Members that stayed this long are no scheduled job's.
  provenCommits: 3, // Fewer commits do not show how often a partition is committed.
  provenRatio: 1.5, // To its longest recent wait: a longer one is not more of the same.
  restoreWindows: 3, // New tasks may restore state for this long, and a restart would begin that again.
  markerOffsets: 10, // So few offsets at a log's end may be markers and aborted records.
} as const;

/** What counts as a habit. */
export const HABIT = {
  waits: 8, // A partition's last commits: two long waits among them are a habit, and older ones are forgotten.
  runWindows: 0.4, // At most this long a run of prompt commits counts as one, so that a job's run does not erase its wait.
  runShare: 0.5, // The same, as a share of the longest wait.
  queueRecords: 7, // A worker with spare capacity seldom has more long records queued. Tuned.
  likeRatio: 2, // The larger of two episodes to the smaller.
  limitRatio: 1.5, // How far an episode may outgrow its habit. Imports vary by about a fifth either way.
  steadyRatio: 1.1, // An episode that outgrew its habit becomes the new one if the next is no larger than this.
  lengthRatio: 2, // How much longer than usual a backlog may last.
  periodShare: 0.1, // How far from its time an episode may begin, as a share of the period...
  periodMs: 30 * MINUTE, // ...and at most.
  clockChangeMs: HOUR, // Daylight saving.
  clockChangeSlackMs: 15 * MINUTE, // Less than the usual allowance, so that two odd times seldom pass for one.
  longRunMs: 4 * HOUR, // Consumers that run this long are stopped by the clock, not by the end of their work.
  weekMs: 7 * DAY, // Two weeks fit in what is kept.
  missedPeriods: 4, // A daily habit outlasts a long weekend.
  missedMs: 3 * DAY, // So does a shorter one that is well established.
  candidates: 3, // Periods are sought between an episode and so many before it.
  share: 0.5, // Of the days, or of the episodes of a like size: a habit that explains fewer is chance.
  confirmedEpisodes: 3, // The third is the first that the period predicted.
  sureRun: 4, // So many in a row are no chance, whatever else happens.
  levelWindows: 2, // An age that stays level this long is a deliberate delay.
  levelParts: 8, // The times within a level stretch at which input is compared with its average.
  levelSwingRatio: 3, // To the slack: how far a fixed rate would have moved the age, clear of noise.
  levelInputRatio: 1.15, // Input must vary meanwhile, which would move the age of a backlog.
  levelSlackSamples: 1.25, // A commit is seen up to a sample after it was made.
  sparseRecords: 10, // To a partition between two samples. Tuned.
  suspectedSlackSamples: 2.5, // How far apart the ages of such a time may be: either may be a late sample off.
  suspectedWindows: 0.7, // For this long a level age may be a delay although input has not varied.
} as const;

export const BACKSTOP = {
  lateRatio: 2, // To `maxTimeLag`.
  earlySamples: 2, // An age that is still rising opens the incident just before it gets there.
  backfillWindows: 36, // A backfill that takes longer than this...
  backfillShare: 0.5, // ...and than this share of its age is not draining at a useful pace.
  rewinds: 3, // A person may need two tries. More is a fault.
} as const;

export const LOOP = {
  replacements: 2, // One member that is replaced is no loop.
  exits: 2, // Nor is one task that stops.
  pollIntervalMs: 4.5 * MINUTE, // The default `max.poll.interval.ms` is five minutes, and a commit is seen late.
  quietLifetimes: 2, // A loop has ended when nobody has been replaced for so long, and a window more.
} as const;

/** Moving a bad record to a dead-letter topic. */
export const DEAD_LETTER = {
  stops: 4, // Each is an outage of the whole service. With 500 records allowed, they reach 1, 8, 63 and 500.
  keptMs: 3 * DAY, // A copy must outlast a weekend, so that a fix can ship.
  bytes: 32 * 2 ** 20, // Of the records of one stop, which the remediator holds in memory.
  watchedPartitions: 100, // Enough to tell that the others still move, and few enough to store.
} as const;

/** The evidence for `scale.early`. */
export const SURGE = {
  ageRatio: 2, // To the usual age of what a commit leaves unread.
  overloadRatio: 1.15, // Input to output over one sample, clear of the noise of both.
  outputShare: 0.75, // Of what the members are known to read: less is a slowdown or a stall.
  memberShare: 0.5, // Of the members: a backlog on fewer is a hot partition or a slow host.
  startUpWindows: 0.25, // From this sample until new tasks would read, were they added at the next.
  worthWindows: 0.1, // A backlog that stays younger than this is not worth a rebalance. Tuned.
} as const;

export const GROWTH = {
  wholeWindows: 0.8, // A slope needs most of a window.
  leastIntervals: 3, // A batch committer's trend needs three commits.
  spacingJitters: 2, // The slope between closer samples is noise.
  creepSamples: 5, // Each half of a faint rise needs three.
  creepRisingShare: 0.85, // Of all pairs of samples. Tuned.
  creepPaceRatio: 0.25, // The slower half to the faster. Less is one step. Tuned.
  estimatedShare: 0.25, // Of the input: the rise that counts while the backlog's age is only an estimate. Tuned.
  dipShare: 0.95, // Of its crest: a backlog that falls below this and then passes the crest has come in a wave.
  waves: 2, // One may be a second burst.
  waveRatio: 1.5, // Waves have ended when the next is this much overdue.
  levelShare: 0.01, // Of the input: a backlog that grows more slowly is level. Tuned.
} as const;

export const STALL = {
  laterWindows: 0.2, // What moved or changed this long after a stall began is not part of it. Tuned.
  laterShare: 0.6, // Of the stall so far, if that is sooner: the sample after the next.
  starvedAgeRatio: 0.5, // A sibling's backlog this old shows a member that takes its partitions in turn. Tuned.
  loopSamples: 2, // One rebalance is no loop.
  loopSampleShare: 0.5, // Of recent samples, those with a rebalance. Tuned.
  loopOutputShare: 0.5, // Of the input: a group that commits more is still working. Tuned.
} as const;

export const THROUGHPUT = {
  drainShare: 0.05, // Of the input: a smaller net drain is within the noise of both rates.
  slowedShare: 0.7, // Of the usual output: below this the consumers have slowed, whatever the input did. Tuned.
  slightlySlowedShare: 0.95, // Below this they have, if output fell by more than input rose. Tuned.
  hotRatio: 1.5, // A partition is hot if its input is this many times its topic's median... Tuned.
  hotShare: 0.95, // ...and also at least this share of all that its member reads. Tuned.
  overloadRatio: 1.05, // Input to output, clear of the noise of both.
  sinkingShare: 0.8, // Of its input: a member that reads less is sinking, though the group drains. Tuned.
  slowedLateShare: 0.5, // Of `maxTimeLag`: a slowdown is an incident from here, however few the records.
  inputRoseRatio: 1.1, // Input to the usual input, from which a page mentions it.
} as const;

export const RETENTION = {
  riskWindows: 6, // An hour by default, which leaves people time to extend retention.
  gainingShare: 0.05, // Retention that gains on the backlog more slowly is within the noise.
  jumpRatio: 3, // A commit that advances this many times faster than before has jumped. Tuned.
  skipRatio: 20, // A commit that reaches the end this many times faster than the group ever read has jumped. Tuned.
  trims: 2, // A log start that moves once may be a person's doing. Twice is retention.
  idleMs: 2 * DAY, // A partition this quiet is unlikely to get a record in the seconds that a rebalance takes.
} as const;

/** How well the age of a record is known. */
export const PROBE = {
  toleranceShare: 0.02, // Of the age. Old samples are thinned to this, and a wider error is probed.
  pastShare: 0.4, // Of the tolerance: aimed so far past the estimate, two probes settle a steady topic.
  marginShare: 0.25, // Of the possible error: any probe removes at least this much.
} as const;

export const OUTAGE = {
  unruledWindowMs: 10 * MINUTE, // The window of a cluster with no rule. Otherwise it is the shortest rule's.
  lastingWindows: 1 / 3, // A broker's restart moves leaders for up to two minutes.
  frequentSamples: 5, // A gap that comes and goes is judged on at least so many.
  frequentShare: 0.7, // Of a window's samples. Tuned.
  oneEventWindows: 0.25, // One broker's loss shows over a few samples.
  clientRetryWindows: 0.5, // Clients retry for a few minutes before they give up.
  spreadCount: 2, // More failed topics or groups than before. One may be its own fault.
  cutTopics: 3, // A broker leads some of the partitions of many topics.
  hurtShare: 0.5, // Of the groups: when more fell behind with the failure, it is the cause.
  sureWindows: { actions: 24, pages: 3 }, // How long each waits. A broker can be replaced in four hours.
  likelyWindows: { actions: 2, pages: 2 }, // The same, on weaker evidence. Tuned.
  catchUpWindows: 6, // The longest that the catch-up after an outage holds actions back. Tuned.
} as const;

export const SHARE_GROUP = {
  waverShare: 0.1, // Of what arrived since the last sample: Kafka's reading of a log's end and ours differ by less.
  alikeShare: 0.25, // Of the oldest unacknowledged record's age: a backlog that is younger by more has no one age.
  maxSize: 200, // The default `group.share.max.size`, in members. Reading it would need a right on the cluster.
  highestMaxSize: 1000, // The most that it can be raised to.
} as const;

export const SCALING = {
  startUpWindows: 0.15, // Tasks take a while to start, and the backlog grows meanwhile.
  reliefShare: 0.98, // More tasks must lower the busiest member's load to this share of today's.
  lateDrainRatio: 1.25, // A drain may take this much longer than `drainWithin`...
  lateDrainTasksRatio: 2, // ...if draining in time needs this many times the tasks.
  helpedShare: 0.25, // Of the gain that new tasks promised: clear of noise.
  helpedRatio: 1.1, // Output after a boost or shed to output before: clear of noise.
  busyShare: 0.9, // Of a member's capacity, when tasks go back part of the way.
  busyAtOriginalShare: 0.97, // The same, when they go back to the count that the group had.
  sameInputRatio: 1.1, // Input to what the original tasks read, when a member's capacity is unknown. Tuned.
  fallingShare: 0.85, // Of the average input: below this the next step down waits for the fall to end. Tuned.
  rememberedWindows: 3, // Early scaling waits this long after tasks that did not help, or someone else's resize.
  surgeBusyShare: 0.9, // Of a member's capacity, when sized early: the surge may still be rising. Tuned.
  betweenStepsWindows: 3, // Every resize is a rebalance, so a step down that is not the last waits.
} as const;

/** In minutes, not windows: they follow CloudWatch's delays and people's attention. */
export const GROUPING = {
  nearMinutes: 5, // Shards, alarms and groups' patience differ by a few minutes, and whoever was woken is still up.
  sameStartMinutes: 2, // One event shows in groups a sample or two apart.
  manyGroups: 3, // Two may be chance, so only an outage of more takes groups that come later.
  sameCauseMinutes: 15, // After this, a like diagnosis alone does not make a group part of an outage.
  longestMinutes: 60, // After this, nobody can be assumed to be looking.
  releasedMinutes: 1, // The groups of one silence or schedule are paged within a tick of each other.
  openShare: 0.5, // Of an outage's groups: what counts as most of them.
} as const;
