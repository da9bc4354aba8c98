// The pager's stages with their logs in memory and nothing sent, for `replay` and `watch`.

import type { Config } from '../model/config';
import type { StoredNotificationLog } from '../store/notification-log';
import type { Page } from './page';
import { runStages, STAGES } from './stages';
import { collect } from './stages/collect';
import type { PagerInput, StageContext } from './stages/stage';

/** A dry run has no stack, and a page's links and commands need a Region. */
const REGION = 'us-east-1';

/** `page` as `channel` would get it. `group` is whole, where the page may have cut it short. */
export interface DryMessage {
  readonly channel: string;
  readonly group?: string;
  readonly page: Page;
}

export class DryPager {
  private readonly logs = new Map<string, StoredNotificationLog>();
  private readonly deployment: StageContext['deployment'];
  private pages = 0;

  constructor(config: Config) {
    const { name } = config;
    this.deployment = { config, stackName: name, region: REGION, partition: 'aws', dashboardName: `${name}-${REGION}` };
  }

  /** It speaks only of the clusters in `input`. */
  tell(input: PagerInput): DryMessage[] {
    const context = { ...input, deployment: this.deployment, newId: () => `dry-run-${++this.pages}` };
    return collect(input, [...this.logs.values()]).flatMap((candidate) => {
      const { cluster, group } = candidate.subject;
      const staged = input.clusters.some((each) => each.cluster === cluster) && runStages(STAGES, candidate, context);
      if (!staged) return [];
      this.logs.set(JSON.stringify([cluster, group]), { log: { ...staged.log, outbox: [] }, revision: '' });
      return staged.pages.flatMap((page) =>
        staged.log.outbox
          .filter((delivery) => delivery.page === page.id)
          .map(({ channel }) => ({ channel, group, page })),
      );
    });
  }
}
