// A pager over a table in memory, with topics that keep what they are sent and can be made to fail.

import { setImmediate } from 'node:timers/promises';
import type { Decision } from '../../functions/model/decision';
import type { Ledger } from '../../functions/model/ledger';
import type { GroupStatus } from '../../functions/model/status';
import type { Message } from '../../functions/notify/page';
import { STAGES } from '../../functions/notify/stages';
import type { PagerInput } from '../../functions/notify/stages/stage';
import { MemoryTable } from '../../functions/store/memory-table';
import { deploymentWith, ledgersWith, shard } from '../reports/examples';
import { pagerOn } from './pager-on';

export type Circumstances = Partial<PagerInput> & Partial<Ledger> & { decision?: Decision };

export class Desk {
  readonly table = new MemoryTable();
  readonly received: (Message & { channel: string })[] = [];
  stages = STAGES;
  readonly failing = new Set<string>();

  constructor(public deployment = deploymentWith()) {}

  readonly publish = async (topicArn: string, message: Message) => {
    const channel = topicArn.split(':').at(-1) as string;
    await setImmediate();
    if (this.failing.has(channel)) throw new Error('Throttled');
    this.received.push({ ...message, channel });
  };

  round(
    statuses: GroupStatus | GroupStatus[],
    { decision, actions = [], loans = [], ...round }: Circumstances = {},
  ): PagerInput {
    const clusters = round.clusters ?? [shard([statuses].flat())];
    return {
      now: clusters[0]?.time ?? 0,
      clusters,
      ledgers: ledgersWith({ actions, loans }),
      alarmed: new Set(this.deployment.config.groups.map(({ id }) => id)),
      pauses: [],
      decisionFor: () => decision,
      ...round,
    };
  }

  /** One run of the remediator. It gives what the topics received during it. */
  async run(statuses: GroupStatus | GroupStatus[], circumstances: Circumstances = {}) {
    const before = this.received.length;
    const pager = pagerOn(this.deployment, this.table, this.publish, this.stages);
    const told = await pager.tell(this.round(statuses, circumstances), Date.now() + 60_000);
    const messages = this.received.slice(before);
    return {
      ...told,
      messages,
      subjects: messages.map(({ subject }) => subject),
      text: messages.map(({ body }) => body).join('\n'),
    };
  }

  subjects(channel = 'default'): string[] {
    return this.received.filter((message) => message.channel === channel).map(({ subject }) => subject);
  }
}
