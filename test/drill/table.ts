/** `columns` holds each watcher's figures by label. */
export function printTable(title, columns) {
  const figures = Object.values(columns);
  const labels = Object.keys(figures[0]);
  const width = Math.max(...labels.map((label) => label.length));
  const line = (label, cells) =>
    console.log(label.padEnd(width) + cells.map((cell) => String(cell ?? '-').padStart(13)).join(''));
  line(title, Object.keys(columns));
  for (const label of labels)
    line(
      label,
      figures.map((column) => column[label]),
    );
}
