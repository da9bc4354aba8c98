import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT_ROOT } from '../harness/cache';

const pages = ['README.md', ...readdirSync(join(PROJECT_ROOT, 'docs')).map((name) => `docs/${name}`)];

test.each(pages.filter((name) => name.endsWith('.md')))('every path and linked file in %s exists', (page) => {
  const text = readFileSync(join(PROJECT_ROOT, page), 'utf8');
  const paths = [...text.matchAll(/`((?:functions|infra|cli|test|build)\/[\w./-]*)`/g)].map(([, path]) => path);
  const links = [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, link]) => join(dirname(page), link));
  expect([...paths, ...links].filter((path) => !existsSync(join(PROJECT_ROOT, path)))).toEqual([]);
});
