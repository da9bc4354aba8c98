// `npm run docs` rewrites the manual's generated lists.

import { readFileSync, writeFileSync } from 'node:fs';
import { GENERATED_PAGES, regenerated } from './generated';

for (const page of GENERATED_PAGES) writeFileSync(page, regenerated(readFileSync(page, 'utf8')));
