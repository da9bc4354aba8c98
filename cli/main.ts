#!/usr/bin/env node
import { reportFailure } from './common/terminal/failure';
import { buildProgram } from './program';

// A reader that has seen enough, such as `head`, closes the pipe. That is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });
}

buildProgram()
  .parseAsync()
  .catch((error: unknown) => {
    // Not from the parsed options: the error may be that they could not be parsed.
    process.exitCode = reportFailure(error, { json: process.argv.includes('--json') });
  });
