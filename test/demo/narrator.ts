// Tells in the terminal what is happening: a line for each sample, and between them the alarms, pages and actions.

import { paint, type Style } from '../../cli/common/terminal/colour';
import type { GroupStatus } from '../../functions/model/status';
import { exact, plural } from '../../functions/wording/figures';
import type { AlarmChange } from '../harness/aws/alarms';
import type { Stack } from '../harness/aws/stack';
import type { Published } from '../harness/aws/topics';
import { latestStatuses } from '../loop/shop';
import { GROUPS, type Group, type Shop } from './shop';

const LOOK_EVERY_MS = 1000;
/** After so long without a line, it says that it is still at work. */
const QUIET_MS = 11_000;
const CELL_WIDTH = 30;
const PAGE_WIDTH = 84;
const MARGIN = ' '.repeat(7);

export class Narrator {
  private readonly began = Date.now();
  private readonly told = new WeakSet<object>();
  private readonly paged = new Set<Group>();
  private lastSample = 0;
  private headed = false;
  private timer?: NodeJS.Timeout;
  private shop?: Shop;
  private stack?: Stack;
  private lastLine = Date.now();

  constructor() {
    setInterval(
      () => Date.now() - this.lastLine > QUIET_MS && this.line(paint('dim', 'Still at work...')),
      500,
    ).unref();
  }

  async step<T>(doing: string, work: () => Promise<T>): Promise<T> {
    this.line(paint('dim', `${doing}...`));
    return work();
  }

  event(...sentences: string[]): void {
    this.tellNews();
    console.log();
    for (const sentence of sentences) this.line(paint('bold', sentence));
    console.log();
    this.headed = false;
  }

  confirmed(sentence: string): void {
    this.tellNews();
    this.labelled('green', '✓', sentence);
  }

  follow(shop: Shop, stack: Stack): void {
    [this.shop, this.stack] = [shop, stack];
    this.timer = setInterval(() => {
      this.tellNews();
      latestStatuses(stack).then(
        (statuses) => this.tellSample(statuses),
        (error) => this.timer && this.labelled('red', '?', `The table could not be read: ${error.message}`),
      );
    }, LOOK_EVERY_MS);
  }

  stop(): void {
    this.tellNews();
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private tellNews(): void {
    const { shop, stack } = this;
    if (!shop || !stack) return;
    const news = [
      ...stack.aws.alarms.history.map((item) => ({ item, tell: () => this.tellAlarm(item) })),
      ...stack.pages().map((item) => ({ item, tell: () => this.tellPage(item) })),
      ...Object.entries(shop).flatMap(([group, { service }]) =>
        service.history.slice(1).map((item, index) => {
          const sentence = `${item.by} sets ${group} from ${service.history[index]?.desired} to ${plural(item.desired, 'task')}`;
          return { item, tell: () => this.labelled('cyan', 'ACTION', sentence) };
        }),
      ),
    ];
    for (const { item, tell } of news.sort((a, b) => a.item.time - b.item.time)) {
      if (!this.told.has(item)) tell();
      this.told.add(item);
    }
  }

  private tellAlarm({ alarm, from, to }: AlarmChange): void {
    if (to === 'ALARM') this.labelled('red', 'ALARM', `CloudWatch: ${alarm} is in ALARM`);
    else if (from === 'ALARM') this.labelled('green', 'ALARM', `CloudWatch: ${alarm} is ${to} again`);
  }

  /** The first page about each group is shown whole, and other messages by their first line. */
  private tellPage({ message }: Published): void {
    const [title = '', ...body] = message.trimEnd().split('\n');
    const [, label = 'PAGE', subject = title] = /^\[(\w+)\] (.*)/.exec(title) ?? [];
    this.labelled('yellow', label, subject);
    const group = groupNames().find((name) => subject.includes(name));
    if (!group || label !== 'PAGE' || this.paged.has(group)) return;
    this.paged.add(group);
    for (const line of body.filter(Boolean).flatMap(wrap)) console.log(`${MARGIN}${paint('yellow', '│')} ${line}`);
    this.headed = false;
  }

  private tellSample(statuses: readonly GroupStatus[]): void {
    const time = statuses[0]?.time ?? 0;
    if (!this.timer || time <= this.lastSample) return;
    this.lastSample = time;
    if (!this.headed) {
      const headings = groupNames().map((group) => `${group}: lag`.padEnd(CELL_WIDTH));
      console.log(`${MARGIN}${paint('dim', headings.join('   ').trimEnd())}`);
      this.headed = true;
    }
    const cells = groupNames().map((name) =>
      this.cell(
        name,
        statuses.find(({ group }) => group === name),
      ),
    );
    this.line(cells.join(paint('dim', ' │ ')));
  }

  private cell(group: Group, status?: GroupStatus): string {
    if (status?.lag == null) return 'not known yet'.padEnd(CELL_WIDTH);
    const colour = status.severity > 0 ? 'red' : 'green';
    const tasks = plural(this.shop?.[group].service.running.length ?? 0, 'task').padEnd(7);
    return `${exact(status.lag).padStart(6)} ${paint(colour, status.diagnosis.padEnd(15))} ${tasks}`;
  }

  private labelled(style: Style, label: string, sentence: string): void {
    this.line(`${paint(style, label)} ${sentence}`);
  }

  private line(text: string): void {
    this.lastLine = Date.now();
    const seconds = Math.round((Date.now() - this.began) / 1000);
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
    console.log(`${paint('dim', clock.padStart(5))}  ${text}`);
  }
}

function groupNames(): Group[] {
  return Object.keys(GROUPS) as Group[];
}

/** Breaks at spaces and keeps the indent. A link has no spaces, and is cut short: it leads to a real AWS console. */
function wrap(line: string): string[] {
  const indent = line.slice(0, line.search(/\S/));
  const words = line.trim().replace(/(https:\S{50})\S+/g, '$1...');
  const parts = words.match(new RegExp(`\\S.{0,${PAGE_WIDTH - indent.length}}(?= |$)|\\S+`, 'g')) ?? [];
  return parts.map((part) => indent + part);
}
