import { readFileSync } from 'node:fs';
import Ajv from 'ajv';

const ajv = new Ajv({ allErrors: true, allowUnionTypes: true });

/** How a value breaks one of the committed JSON Schemas. */
export function violations(file, value) {
  if (!ajv.getSchema(file))
    ajv.addSchema(JSON.parse(readFileSync(new URL(`../../schemas/${file}`, import.meta.url))), file);
  ajv.validate(file, value);
  return (ajv.errors ?? []).map(({ instancePath, message }) => `${instancePath} ${message}`);
}
