// Enforces schemas/results.schema.json, and the order of keys that it gives.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { SCHEMAS } from '../../../src/base/paths.js';

/** JSON Schema cannot speak of order, so each `properties` gains a keyword of ours. */
const schema = JSON.parse(readFileSync(join(SCHEMAS, 'results.schema.json'), 'utf8'), (_, value) =>
  value?.properties ? { ...value, keyOrder: Object.keys(value.properties) } : value,
);

const validate = new Ajv2020({ allowUnionTypes: true })
  .addKeyword({
    keyword: 'keyOrder',
    type: 'object',
    validate: (order: string[], data: object) =>
      order.filter((key) => key in data).join() === Object.keys(data).join(),
  })
  .compile(schema);

/** How the text of a `results.json` breaks the schema. Empty if it does not. */
export function schemaErrors(text: string): string[] {
  validate(JSON.parse(text));
  return (validate.errors ?? []).map(({ instancePath, message }) => `${instancePath} ${message}`);
}
