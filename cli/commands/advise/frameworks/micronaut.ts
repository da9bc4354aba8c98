import type { Section } from '../formats/section';
import { type Layout, type Reading, under } from './framework';
import { Keys } from './keys';

/** A group's keys take the place of `kafka.consumers.default`, and both win over `kafka`. */
export function micronaut(section: Section): Reading | undefined {
  const keys = new Keys(section);
  if (!keys.has(/^micronaut\./) && !keys.has(/^kafka\.consumers\.default\./)) return undefined;
  const groups = keys.names(/^kafka\.consumers\.([^.]+)\./);
  if (groups.length === 0) return undefined;
  const layouts = groups.map(
    (group): Layout => ({
      name: `consumer ${group}`,
      client: 'java',
      inherited: [under('kafka')],
      own: [under('kafka.consumers', group)],
    }),
  );
  return { framework: 'Micronaut', keys, layouts };
}
