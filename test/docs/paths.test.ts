import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT_ROOT } from '../harness/cache';
import { PAGES, prose, read, sections } from './manual';

function linksIn(page: string): { file: string; anchor?: string }[] {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

/** As GitHub makes them. */
function anchorsOf(page: string): string[] {
  return [...sections(page).keys()].map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

const exists = (path: string) => existsSync(join(PROJECT_ROOT, path));

test.each(PAGES)('every path, link and anchor in %s exists', (page) => {
  const paths = [...read(page).matchAll(/`((?:functions|infra|cli|test|build)\/[\w./-]*)`/g)].map(([, path]) => path);
  const broken = linksIn(page).filter(
    ({ file, anchor }) => !exists(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  );
  expect([...paths.filter((path) => !exists(path)), ...broken]).toEqual([]);
});

test('the README links to every page', () => {
  const linked = linksIn('README.md').map(({ file }) => file);
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual(['README.md']);
});
