import { Markup } from './markup';

const LIGHT = `
  color-scheme: light;
  --page: #f4f5f7; --card: #ffffff; --ink: #1a2029; --faint: #5b6575; --rule: #e1e4ea;
  --danger: #b91c2e; --trouble: #a34a00; --unknown: #6b46c1; --recovering: #1a5fc4; --fine: #16703f;
  --lag: #2563d0; --input: #c2570a; --output: #0b7f78;`;

const DARK = `
  color-scheme: dark;
  --page: #0f1319; --card: #181e27; --ink: #e7eaf0; --faint: #9aa5b5; --rule: #2b3442;
  --danger: #ff8791; --trouble: #f5ac58; --unknown: #bba4f7; --recovering: #7fb2ff; --fine: #5ccb8f;
  --lag: #6aa5ff; --input: #f59e4b; --output: #3fc9bd;`;

/** A widget's styles land in the console's own page, so every selector starts at our element. */
const GROUPS = `
.lagwarden { color: var(--ink); font: 14px/1.45 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere; }
.lagwarden small { color: var(--faint); font-size: inherit; font-weight: 400; }
.lagwarden p { margin: 0; }
.lagwarden .verdict { margin-bottom: 8px; }
.lagwarden .danger { --tone: var(--danger); }
.lagwarden .trouble { --tone: var(--trouble); }
.lagwarden .unknown { --tone: var(--unknown); }
.lagwarden .recovering { --tone: var(--recovering); }
.lagwarden .fine { --tone: var(--fine); }
.lagwarden .idle { --tone: var(--faint); }
.lagwarden .pill, .lagwarden .groups b {
  padding: 2px 9px; border-radius: 99px; font-size: 12px; font-weight: 600; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, transparent);
}
.lagwarden .remarks { margin: 0 0 12px; padding: 0; list-style: none; }
.lagwarden .remarks li {
  margin-top: 6px; padding: 7px 12px; border-left: 3px solid var(--tone); border-radius: 3px;
  background: color-mix(in srgb, var(--tone) 9%, transparent);
}
.lagwarden table { width: 100%; border-collapse: collapse; color: inherit; font: inherit; font-variant-numeric: tabular-nums; }
.lagwarden th { color: var(--faint); font-size: 12px; font-weight: 500; }
.lagwarden th, .lagwarden td { padding: 7px 0 7px 16px; text-align: right; vertical-align: top; white-space: nowrap; }
.lagwarden td { border-top: 1px solid var(--rule); }
.lagwarden tr > :first-child { padding-left: 0; text-align: left; white-space: normal; }
.lagwarden .groups tr > :is(:nth-child(2), :nth-child(3), :last-child) { text-align: left; }
.lagwarden .groups td:first-child { width: 46%; font-weight: 600; }
.lagwarden .groups td:last-child { color: var(--faint); }
.lagwarden .groups p { color: var(--faint); font-size: 13px; font-weight: 400; }
.lagwarden .groups svg {
  display: block; width: 96px; height: 20px; overflow: visible;
  fill: none; stroke: var(--tone); stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round;
}
@media (max-width: 900px) {
  .lagwarden .groups tr > :nth-child(n + 6) { display: none; }
}
@media (max-width: 620px) {
  .lagwarden .groups thead { display: none; }
  .lagwarden .groups tr { display: flex; flex-wrap: wrap; gap: 4px 10px; padding: 9px 0; }
  .lagwarden .groups tr + tr { border-top: 1px solid var(--rule); }
  .lagwarden .groups td { padding: 0; border: 0; }
  .lagwarden .groups td:first-child { width: 100%; }
  .lagwarden .groups td:nth-child(2) { flex: 1; }
  .lagwarden .groups td:nth-child(4) { min-width: 64px; }
  .lagwarden .groups td:nth-child(5) { display: none; }
}`;

const PAGE = `
body { box-sizing: border-box; max-width: 1120px; margin: 0 auto; padding: 28px 24px; background: var(--page); }
a { color: inherit; text-decoration-color: var(--faint); text-underline-offset: 3px; }
header { margin-bottom: 16px; }
header p, footer, .note, dt, summary { color: var(--faint); }
.brand { color: var(--lag); font-weight: 700; }
.brand span { margin-left: 8px; color: var(--faint); font-weight: 400; }
h1 { margin: 2px 0; font-size: 26px; line-height: 1.25; }
h2 { margin: 24px 0 8px; font-size: 16px; }
h3 { margin: 0; color: var(--ink); font-size: 19px; line-height: 1.3; }
h4 { margin: 20px 0 8px; font-size: 14px; }
.lagwarden :is(h2, h4) small { margin-left: 4px; font-size: 13px; }
footer { margin-top: 20px; font-size: 12px; }
summary { padding: 6px 0; cursor: pointer; }
.card, .incident { padding: 8px 22px; border: 1px solid var(--rule); border-radius: 10px; background: var(--card); }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)); gap: 0 36px; }
.lagwarden .note { margin-top: 6px; font-size: 12px; }

.incident { margin-bottom: 14px; }
.incident[open] { padding-bottom: 20px; }
.incident > summary { display: flex; flex-wrap: wrap; align-items: center; gap: 2px 12px; position: relative; padding: 10px 24px 10px 0; }
.incident > summary span { width: 100%; font-size: 13px; }
.incident > summary::after {
  content: ""; position: absolute; top: 17px; right: 2px; width: 7px; height: 7px;
  border: solid var(--faint); border-width: 0 2px 2px 0; rotate: -45deg;
}
.incident[open] > summary::after { rotate: 45deg; }
.lede { max-width: 90ch; font-size: 15px; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(135px, 1fr)); gap: 8px; margin: 14px 0 18px; }
.figures div { padding: 9px 12px; border-radius: 7px; background: var(--page); }
dt { font-size: 12px; }
dd { margin: 0; color: var(--tone, inherit); font-size: 20px; font-weight: 650; line-height: 1.3; }
.lagwarden dd small { display: block; font-size: 12px; }

.chart { margin: 0; padding: 0 14px 34px 66px; }
.chart figcaption { margin: 0 0 12px -66px; }
.chart svg { overflow: visible; }
.chart > svg { display: block; width: 100%; height: 104px; }
.chart.leading figcaption { margin-bottom: 22px; }
.chart.leading > svg { height: 180px; }
.chart text { fill: var(--faint); font-size: 11px; text-anchor: middle; }
.chart .level { text-anchor: end; }
.chart .grid { stroke: var(--rule); }
.chart .alarm { fill: var(--danger); opacity: 0.06; }
.chart .onset { stroke: var(--danger); }
.chart .alarm-name { fill: var(--danger); font-weight: 600; text-anchor: start; }
.chart .action { stroke: var(--ink); stroke-dasharray: 3 3; opacity: 0.6; }
.chart .area { fill: var(--lag); opacity: 0.13; }
.chart .line { fill: none; stroke: var(--series); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.chart .line.input { stroke-dasharray: 6 5; stroke-linecap: butt; }
.chart .readout { fill: var(--ink); opacity: 0; }
.chart .readout:hover { opacity: 0.08; }
.badge circle { fill: var(--ink); stroke: var(--card); }
.chart .badge text { fill: var(--card); font-weight: 700; }
.chart .badge .label { fill: var(--ink); font-weight: 600; text-anchor: start; }
.lag { --series: var(--lag); }
.input { --series: var(--input); }
.output { --series: var(--output); }
.key { margin-left: 14px; color: var(--faint); font-size: 12px; white-space: nowrap; }
.key::before { content: ""; display: inline-block; width: 16px; margin: 0 5px 3px 0; border-top: 2px solid var(--series); }
.key.input::before { border-top-style: dashed; }
.columns .chart .minor { display: none; }

.events { margin: 0; padding: 0; list-style: none; }
.events li { display: grid; grid-template-columns: 58px 18px 1fr; gap: 9px; position: relative; padding-bottom: 11px; }
.events li:not(:last-child)::before { content: ""; position: absolute; top: 10px; left: 75px; width: 2px; height: 100%; background: var(--rule); }
.events time { color: var(--faint); font-size: 12px; line-height: 20px; font-variant-numeric: tabular-nums; white-space: nowrap; }
.events i { position: relative; width: 8px; height: 8px; margin: 6px 5px; border-radius: 50%; background: var(--faint); }
.events b { font-weight: 600; }
.events :is(.onset, .diagnosis, .decision) b { font-weight: 400; }
.events p { color: var(--faint); font-size: 13px; }
.events .alarm i { background: var(--danger); }
.events .end i { background: var(--ink); }
.events .action i {
  width: 18px; height: 18px; margin: 1px 0; color: var(--card); background: var(--ink);
  font-size: 11px; font-style: normal; font-weight: 700; line-height: 18px; text-align: center;
}

.lagwarden :is(.partitions, .ranges) :is(th, td) { padding-block: 3px; font-size: 13px; }
.lagwarden .partitions td:first-child { min-width: 9ch; }
.partitions td:nth-child(2) { width: 32%; }
.partitions td:nth-child(n + 4) { color: var(--faint); }
.lagwarden .partitions td:last-child { max-width: 16ch; overflow: hidden; text-overflow: ellipsis; }
.partitions i { display: block; height: 10px; margin-top: 5px; border-radius: 2px; background: var(--lag); }
.partitions .still { background: repeating-linear-gradient(135deg, var(--danger) 0 4px, transparent 4px 6px); }

@media (max-width: 620px) {
  body { padding: 16px 10px; }
  h1 { font-size: 21px; }
  .card, .incident { padding-inline: 12px; }
  .figures div:last-child { grid-column: 1 / -1; }
  .chart .minor, .partitions tr > :last-child { display: none; }
  .lagwarden .ranges td { white-space: normal; }
}
@media (max-width: 940px) {
  .chart .label { display: none; }
}
@media print {
  body { background: none; }
  .chart, .figures, .events li { break-inside: avoid; }
}`;

/** The console says which theme it is in. */
export function widgetStyle(theme: 'light' | 'dark'): Markup {
  return new Markup(`<style>.lagwarden {${theme === 'dark' ? DARK : LIGHT}}${GROUPS}</style>`);
}

export function reportStyle(): Markup {
  return new Markup(
    `<style>:root {${LIGHT}} @media (prefers-color-scheme: dark) { :root {${DARK}} }${GROUPS}${PAGE}</style>`,
  );
}
