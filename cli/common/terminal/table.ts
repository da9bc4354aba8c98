import stringWidth from 'string-width';
import { printable } from '../../../functions/wording/quoting';
import { paint, type Style } from './colour';

export interface Column<Row> {
  readonly title: string;
  /** Made `printable` here. */
  readonly text: (row: Row) => string;
  readonly align?: 'right';
  readonly style?: (row: Row) => Style | undefined;
}

/** A longer cell is printed whole, but does not push every other row's columns off the screen. */
const MAX_ALIGNED_WIDTH = 80;

/** The heading, then a line for each row. */
export function tableLines<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const cells = columns.map((column, index) => {
    const texts = [column.title, ...rows.map((row) => printable(column.text(row)))];
    const widths = texts.map((text) => stringWidth(text));
    const width = widths.reduce((widest, each) => (each > MAX_ALIGNED_WIDTH ? widest : Math.max(widest, each)), 0);
    return texts.map((text, line) => {
      const style = line === 0 ? 'bold' : column.style?.(rows[line - 1] as Row);
      const painted = style && text ? paint(style, text) : text;
      const padding = ' '.repeat(Math.max(0, width - (widths[line] ?? 0)));
      if (column.align === 'right') return padding + painted;
      return index === columns.length - 1 ? painted : painted + padding;
    });
  });
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    cells
      .map((column) => column[line])
      .join('  ')
      .trimEnd(),
  );
}
