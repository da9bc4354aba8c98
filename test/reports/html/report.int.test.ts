// The report and the widget, as Chromium lays them out.

import type { Browser, Locator, Page } from 'playwright-core';
import { reportHtml } from '../../../functions/reports/html/report';
import { widgetHtml } from '../../../functions/reports/html/widget';
import { overviewOf } from '../../../functions/reports/overview';
import { postMortem } from '../../../functions/reports/post-mortem';
import { startBrowser } from '../../harness/browser';
import { AWKWARD_NAMES, deploymentWith, healthy, overloaded, START, shard } from '../examples';
import { story } from '../story';

let browser: Browser;
beforeAll(async () => {
  browser = await startBrowser();
}, 600_000);
afterAll(() => browser?.close());

const GROUPS = [
  overloaded(),
  overloaded({ group: 'ledger', severity: 2, diagnosis: 'retention-risk' }),
  healthy({ group: 'audit', diagnosis: 'unknown', lag: null }),
  healthy({ group: 'backfill', diagnosis: 'rewound' }),
  healthy({ group: 'unbroken'.repeat(16) }),
  healthy({ group: 'retired', diagnosis: 'inactive' }),
];

function overview(groups = GROUPS) {
  const pauses = [{ until: START + 1000, reason: groups[0].group, by: 'ops' }];
  return overviewOf(deploymentWith().config, { shards: [shard(groups)], ledgers: new Map(), pauses }, START);
}

function report(groups = GROUPS, stories = [story()]) {
  const incidents = stories.map(({ record, journal }) => postMortem(record, journal));
  return reportHtml({ name: 'lagwarden', time: START, source: 'From a test.', overview: overview(groups), incidents });
}

/** Fails if the page asks for anything, or the browser complains of anything in it. */
async function viewing(
  html: string,
  look: (page: Page) => Promise<void>,
  { width = 1200, colorScheme = 'light' } = {},
) {
  const page = await browser.newPage({ viewport: { width, height: 800 }, colorScheme, offline: true });
  const complaints = [];
  page.on('request', (request) => complaints.push(request.url()));
  page.on('console', (message) => complaints.push(message.text()));
  await page.setContent(html);
  await look(page);
  expect(complaints).toEqual([]);
  await page.close();
}

const centre = (locator: Locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  });

test('the lag, the alarm and the actions are drawn where the axes say they are', () =>
  viewing(report(), async (page) => {
    const chart = page.locator('.chart.leading');
    const label = (text: string) => centre(chart.getByText(text, { exact: true }));
    const [onset, alarm, zero, top] = await Promise.all([label('02:50'), label('03:00'), label('0'), label('4M')]);
    const minutes = (x: number) => ((x - alarm.x) / (alarm.x - onset.x)) * 10;

    const peak = await chart.locator('.line').evaluate((line: SVGPathElement) => {
      const along = Array.from({ length: 2000 }, (_, step) =>
        line.getPointAtLength((line.getTotalLength() * step) / 2000),
      );
      const { x, y } = along.sort((a, b) => a.y - b.y)[0].matrixTransform(line.getScreenCTM());
      return { x, y };
    });
    expect(minutes(peak.x)).toBeCloseTo(5, 0);
    expect(((zero.y - peak.y) / (zero.y - top.y)) * 4).toBeCloseTo(3.6, 1);
    expect(minutes((await centre(chart.locator('.onset'))).x)).toBeCloseTo(0, 0);
    const badges = await Promise.all((await chart.locator('.badge circle').all()).map(centre));
    expect(badges.map(({ x }) => Math.round(minutes(x)))).toEqual([4, 28]);
  }));

test('an unknown lag is a gap in the line, and says so under the pointer', () =>
  viewing(report(), async (page) => {
    const chart = page.locator('.chart.leading');
    expect((await chart.locator('.line').getAttribute('d')).match(/M/g)).toHaveLength(2);
    expect(await chart.locator('.readout title').allTextContents()).toEqual(
      expect.arrayContaining(['03:05:00 UTC: lag 3.6M', '03:12:00 UTC: lag unknown']),
    );
  }));

test('a post-mortem gives the figures, the partitions and every range dropped or lost', () =>
  viewing(report(), async (page) => {
    const rows = (heading: string) => page.locator('section', { hasText: heading }).locator('tbody tr:visible');
    expect(
      await page.locator('.figures dd').evaluateAll((all) => all.map((each) => each.firstChild.textContent)),
    ).toEqual(['42 min', '10 min', '3.6M', '6 min', '1,588 lost']);
    expect(await page.locator('.partitions td:first-child').allInnerTexts()).toEqual(['orders/7', 'orders/3']);
    expect(await rows('Lost to retention').locator('td').allInnerTexts()).toEqual([
      'orders/7',
      '88412',
      '89999',
      '1,588',
    ]);
    await page.getByText('8 more ranges').click();
    expect(await rows('Skipped by Lagwarden').count()).toBe(16);
  }));

test("a group's name leads to its post-mortem", () =>
  viewing(report(), async (page) => {
    await page.getByRole('link', { name: 'billing' }).click();
    expect(await page.locator(':target h3').innerText()).toBe('main/billing: overloaded');
  }));

test.each([360, 700, 1200])('at %i pixels nothing is cut off, too small or written over', (width) =>
  viewing(
    report(),
    async (page) => {
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      const faults = await page.locator('.chart').evaluateAll((charts) =>
        charts.flatMap((chart) => {
          const labels = [...chart.querySelectorAll('text')]
            .map((text) => ({ text: text.textContent, box: text.getBoundingClientRect() }))
            .filter(({ box }) => box.width > 0);
          const meet = (a: DOMRect, b: DOMRect) =>
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
          return labels
            .filter(
              ({ box }) =>
                box.height < 10 || box.left < 0 || labels.some((other) => other.box !== box && meet(box, other.box)),
            )
            .map(({ text }) => text);
        }),
      );
      expect(faults).toEqual([]);
    },
    { width },
  ),
);

test.each(['light', 'dark'])("in the %s scheme text has WCAG's contrast of 4.5", (colorScheme) =>
  viewing(
    report(),
    async (page) => {
      const { ground, faint } = await page.evaluate(() => {
        // A canvas blends translucent layers as the page does.
        const canvas = document.createElement('canvas').getContext('2d', { willReadFrequently: true });
        const luminance = (layers: string[]) => {
          for (const layer of layers) {
            canvas.fillStyle = layer;
            canvas.fillRect(0, 0, 1, 1);
          }
          const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
            (byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4,
          );
          return 0.2126 * r + 0.7152 * g + 0.0722 * b;
        };
        const behind = (element: Element) =>
          element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
        const contrast = (element: Element) => {
          const { color, fill } = getComputedStyle(element);
          const pair = [luminance(behind(element)), luminance([element instanceof SVGElement ? fill : color])];
          return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
        };
        const worded = [...document.querySelectorAll('body :not(title, .badge *)')].filter((element) =>
          [...element.childNodes].some(({ nodeType }) => nodeType === Node.TEXT_NODE),
        );
        return {
          ground: luminance(behind(document.body)),
          faint: worded.filter((each) => contrast(each) < 4.5).map((each) => each.textContent),
        };
      });
      expect(ground > 0.5 ? 'light' : 'dark').toBe(colorScheme);
      expect(faint).toEqual([]);
    },
    { colorScheme },
  ),
);

test.each([
  [
    'report',
    (groups) =>
      report(
        groups,
        AWKWARD_NAMES.map((name) => story(name, name)),
      ),
  ],
  ['widget', (groups) => widgetHtml(overview(groups), 'dark')],
])('names stay text in the %s, which has no script', (_, render) => {
  const groups = AWKWARD_NAMES.map((group, index) =>
    overloaded({ group, summary: group, timeLagSeconds: 100 - index }),
  );
  return viewing(render(groups), async (page) => {
    const shown = AWKWARD_NAMES.map((name) => (name.startsWith('two') ? 'two\\nlines\\r\\u001b[31m\\u202e' : name));
    expect(await page.locator('.groups td:first-child').allTextContents()).toEqual(shown.map((name) => name + name));
    expect(await page.locator('script, img, [onerror]').count()).toBe(0);
  });
});

test("the widget's styles leave the rest of the console alone", () => {
  const around = '<p id="theirs" class="danger">Alarms</p><table><tr><td id="cell">1</td></tr></table>';
  const styles = (page: Page) =>
    page.locator('#theirs, #cell').evaluateAll((all) =>
      all.map((element) => {
        const { color, font, margin, padding, textAlign, borderTop, colorScheme } = getComputedStyle(element);
        return [color, font, margin, padding, textAlign, borderTop, colorScheme];
      }),
    );
  return viewing(around, async (page) => {
    const before = await styles(page);
    await page.setContent(around + widgetHtml(overview(), 'dark'));
    expect(await styles(page)).toEqual(before);
  });
});
