// The dashboard's custom widget: every group, worst first, including those that have no metrics of their own.

import { clock, plural } from '../../wording/figures';
import type { Overview } from '../overview';
import { verdict } from '../remarks';
import { groupRow, groupTable, remarkList } from './groups';
import { html, type Markup } from './markup';
import { widgetStyle } from './style';

/** Lambda returns at most 6 MiB, as JSON. The rest is for all but the rows. */
const ROW_BYTES = 5_500_000;
const MAX_REMARKS = 50;

export function widgetHtml(overview: Overview, theme: 'light' | 'dark'): string {
  const rows = fittingRows(overview);
  const leftOut = overview.groups.length - rows.length;
  return html`${widgetStyle(theme)}
    <div class="lagwarden cwdb-no-default-styles">
      <p class="verdict"><b>${verdict(overview)}</b> <small>at ${clock(overview.time)}</small></p>
      ${remarkList(overview, MAX_REMARKS)}
      ${rows.length > 0 && groupTable(rows)}
      ${leftOut > 0 && html`<p>No room for another ${plural(leftOut, 'group')}, none worse than these. <code>lagwarden status</code> lists all.</p>`}
    </div>`.source;
}

/** Every group gets a row before any gets a chart, and the worst are served first. */
function fittingRows({ groups, clusters }: Overview): Markup[] {
  const withCluster = clusters.length > 1;
  const size = ({ source }: Markup) => Buffer.byteLength(JSON.stringify(source));
  let room = ROW_BYTES;
  const listed = groups
    .map((group) => ({ group, bare: groupRow(group, { withCluster, bare: true }) }))
    .filter(({ bare }) => {
      room -= size(bare);
      return room >= 0;
    });
  return listed.map(({ group, bare }) => {
    if (room <= 0) return bare;
    const full = groupRow(group, { withCluster });
    room -= size(full) - size(bare);
    return full;
  });
}
