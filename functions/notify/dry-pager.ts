// The pager's stages with their logs in memory and nothing sent, for `replay` and `watch`.

import type { Config } from '../model/config';
import type { Labels, Outage, StoredNotificationLog } from '../store/notification-log';
import type { Labelled } from './outage';
import type { Page } from './page';
import { runStages, STAGES } from './stages';
import { collect } from './stages/collect';
import { group, openIncidents } from './stages/group';
import { takesNotices } from './stages/route';
import type { PagerInput, StageContext } from './stages/stage';

/** A dry run has no stack, and a page's links and commands need a Region. */
const REGION = 'us-east-1';

/** `page` as `channel` would get it. `groups` are those that it is about, whole where the page has cut them short. */
export interface DryMessage {
  readonly channel: string;
  readonly groups: readonly string[];
  readonly page: Page;
}

type Waiting = Labelled & Pick<DryMessage, 'groups'>;

export class DryPager {
  private readonly logs = new Map<string, StoredNotificationLog>();
  /** By channel. */
  private readonly outages = new Map<string, readonly Outage[]>();
  private readonly deployment: StageContext['deployment'];
  private pages = 0;

  constructor(config: Config) {
    const { name } = config;
    this.deployment = { config, stackName: name, region: REGION, partition: 'aws', dashboardName: `${name}-${REGION}` };
  }

  /** It speaks only of the clusters in `input`. */
  tell(input: PagerInput): DryMessage[] {
    const context = { ...input, deployment: this.deployment, newId: () => `dry-run-${++this.pages}` };
    const sent: DryMessage[] = [];
    const waiting = new Map([...this.outages.keys()].map((channel): [string, Waiting[]] => [channel, []]));
    for (const candidate of collect(input, [...this.logs.values()])) {
      const { cluster, group } = candidate.subject;
      const staged = input.clusters.some((each) => each.cluster === cluster) && runStages(STAGES, candidate, context);
      if (!staged) continue;
      this.logs.set(JSON.stringify([cluster, group]), { log: { ...staged.log, outbox: [] }, revision: '' });
      const groups = group === undefined ? [] : [group];
      for (const { page: id, channel, grouped } of staged.log.outbox) {
        const index = staged.pages.findIndex((page) => page.id === id);
        const [page, labels] = [staged.pages[index] as Page, staged.labels[index] as Labels];
        if (grouped) waiting.set(channel, [...(waiting.get(channel) ?? []), { page, labels, groups }]);
        else sent.push({ channel, groups, page });
      }
    }
    return [...sent, ...[...waiting].flatMap(([channel, messages]) => this.grouped(channel, messages, context))];
  }

  private grouped(channel: string, messages: readonly Waiting[], context: StageContext): DryMessage[] {
    const notices = takesNotices(context.deployment.config.channels[channel]);
    const open = openIncidents([...this.logs.values()].map(({ log }) => log));
    // A dry run's alarms fire with their incidents, so none is still to come.
    const { outages, sent } = group(
      { outages: this.outages.get(channel) ?? [], notices, messages, open, coming: [] },
      context,
    );
    if (outages.length > 0) this.outages.set(channel, outages);
    else this.outages.delete(channel);
    return sent.map(({ page, from }) => ({
      channel,
      page,
      groups: (from as Waiting[]).flatMap(({ groups }) => groups),
    }));
  }
}
