// The configuration's keys, read from the JSON Schema that editors get.

import { jsonSchema } from '../../functions/config/json-schema';

interface Schema {
  readonly description?: string;
  readonly properties?: Record<string, Schema>;
  readonly additionalProperties?: Schema | false;
  readonly items?: Schema;
  readonly anyOf?: readonly Schema[];
}

export interface Key {
  readonly name: string;
  readonly meaning: string;
  /** In words, or as it would be typed and between backticks. Undefined for a required key. */
  readonly fallback: string | undefined;
}

const ROOT = jsonSchema() as Schema;

function propertiesOf(schema: Schema): Record<string, Schema> {
  const inner = schema.items || schema.additionalProperties || schema.anyOf?.find((each) => each.properties);
  return schema.properties ?? (inner ? propertiesOf(inner) : {});
}

/** The keys in a section, such as `groups.timeouts`. Lists and names of the user's choosing are not in the path. */
export function keysOf(path: string): Key[] {
  const steps = path.split('.').filter(Boolean);
  const section = steps.reduce((schema, step) => propertiesOf(schema)[step], ROOT);
  return Object.entries(propertiesOf(section)).flatMap(([name, { description }]) => {
    const [, meaning, fallback] = /^(.+?)\.(?: Default: (.+)\.)?$/.exec(description ?? '') ?? [];
    return meaning ? [{ name, meaning, fallback }] : [];
  });
}
