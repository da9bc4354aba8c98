import { writeFile } from 'node:fs/promises';
import { Option } from 'commander';
import { type Report, reportHtml } from '../../../functions/reports/html/report';
import { UsageError } from '../terminal/errors';

export function outputOption(): Option {
  return new Option('-o, --output <file>', 'the file to write').default('lagwarden-report.html');
}

export async function writeReport(file: string, report: Report): Promise<void> {
  await writeFile(file, reportHtml(report)).catch((error: Error) => {
    throw new UsageError(`Cannot write the report: ${error.message}. Choose another file with --output.`);
  });
}
