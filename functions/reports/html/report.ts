// The report: one file that needs no network and runs no script.

import { moment, plural } from '../../wording/figures';
import type { GroupRow, Overview } from '../overview';
import type { PostMortem } from '../post-mortem';
import { verdict } from '../remarks';
import { groupRow, groupTable, remarkList } from './groups';
import { anchorOf, incidentArticle } from './incident';
import { html, type Markup } from './markup';
import { reportStyle } from './style';

/** Enough to see the state of things without pushing the incidents out of sight. */
const SHOWN_GROUPS = 12;
const EXPANDED_INCIDENTS = 3;

export interface Report {
  readonly name: string;
  readonly time: number;
  /** Where the figures came from, as a sentence. */
  readonly source: string;
  /** Absent from the report of one incident. */
  readonly overview?: Overview;
  /** The latest first. */
  readonly incidents: readonly PostMortem[];
}

export function reportHtml({ name, time, source, overview, incidents }: Report): string {
  const title = overview ? verdict(overview) : 'Post-mortem';
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
      <title>${name}: ${title}</title>
      ${reportStyle()}
    </head>
    <body class="lagwarden">
      <header>
        <p class="brand">Lagwarden <span>${moment(time)}</span></p>
        <h1>${title}</h1>
        <p>${source}</p>
      </header>
      <main>
        ${overview && [remarkList(overview), groups(overview, incidents)]}
        ${overview && incidents.length > 0 && html`<h2>Incidents <small>latest first</small></h2>`}
        ${incidents.map((story, index) => incidentArticle(story, index < EXPANDED_INCIDENTS))}
      </main>
      <footer>Times are in UTC. A gap in a line is a figure that was not known.</footer>
    </body>
    </html>`.source;
}

function groups({ groups: all, clusters }: Overview, incidents: readonly PostMortem[]): Markup | false {
  const row = (group: GroupRow) => {
    const { cluster, group: id } = group.status;
    const story = incidents.find(({ record: { latest } }) => latest.cluster === cluster && latest.group === id);
    return groupRow(group, { withCluster: clusters.length > 1, link: story && `#${anchorOf(story.record)}` });
  };
  const more = all.slice(SHOWN_GROUPS);
  return (
    all.length > 0 &&
    html`<h2>Groups <small>worst first</small></h2>
      <div class="card">
        ${groupTable(all.slice(0, SHOWN_GROUPS).map(row))}
        ${more.length > 0 && html`<details><summary>${plural(more.length, 'more group')}</summary>${groupTable(more.map(row))}</details>`}
      </div>`
  );
}
