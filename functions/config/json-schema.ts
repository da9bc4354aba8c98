import * as z from 'zod';
import { configSchema } from './schema';

/** For editors. It describes the usual spelling of each value; `parseConfig` reads others too, and checks more. */
export function jsonSchema(): object {
  const schema = z.toJSONSchema(configSchema(), { target: 'draft-7', io: 'input', override: markRequired });
  return {
    ...schema,
    title: 'Lagwarden configuration',
    properties: { $schema: { type: 'string' }, ...schema.properties },
    required: schema.required?.filter((key) => key !== 'groups'),
    anyOf: [{ required: ['groups'] }, { required: ['include'] }],
    patternProperties: { '^x-': { description: 'Ignored. A place for YAML anchors.' } },
  };
}

/** zod takes any key whose value is preprocessed for optional, since the preprocessing might supply one. */
function markRequired(node: { zodSchema: unknown; jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  const { zodSchema, jsonSchema } = node;
  if (!(zodSchema instanceof z.ZodObject)) return;
  const required = Object.keys(zodSchema.shape).filter((key) => !(zodSchema.shape[key] instanceof z.ZodOptional));
  if (required.length > 0) jsonSchema.required = required;
}
