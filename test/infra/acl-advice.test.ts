// Where a resource is open until its first ACL, as on MSK, one ACL for Lagwarden shuts every other client out of it.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../harness/cache';

function section(file: string, heading: string): string {
  const text = readFileSync(join(PROJECT_ROOT, 'docs', file), 'utf8');
  return text.split(`${heading}\n`)[1].split(/^##/m)[0];
}

const acls = section('permissions.md', '## Kafka ACLs');

test('the warning stands before the commands', () => {
  const before = acls.split('```')[0].replace(/\s+/g, ' ');
  expect(before).toMatch(/lock out every other client.*allow\.everyone\.if\.no\.acl\.found.*no ACLs needs none/);
});

test('each command names one resource, and none a wildcard', () => {
  const commands = acls.split('\n').filter((line) => line.startsWith('acls '));
  expect(commands.length).toBeGreaterThan(2);
  for (const command of commands) {
    expect(command.match(/--(cluster|group|topic)\b/g)).toHaveLength(1);
    expect(command).not.toContain('*');
  }
});

test("MSK's users are warned before they are sent there", () => {
  const before = section('how-to/deploy.md', '### MSK').split('#kafka-acls')[0].replace(/\s+/g, ' ');
  expect(before).toMatch(/no ACLs needs none.*lock out every other client/);
});
