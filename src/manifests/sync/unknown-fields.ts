import * as z from 'zod';
import { isMapping, type Path } from '../krm/index.js';

/** The fields of `value` that `schema` would drop. A field that it declares as `z.unknown()` is not looked into. */
export function unknownFields(schema: z.core.$ZodType, value: unknown, path: Path): Path[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) {
    return unknownFields(schema.unwrap(), value, path);
  }
  // An object with a catchall, as `z.looseObject` makes, is one whose other fields do not concern us.
  if (!(schema instanceof z.ZodObject) || schema.def.catchall || !isMapping(value)) return [];
  return Object.entries(value).flatMap(([key, field]) => {
    if (Object.hasOwn(schema.shape, key)) return unknownFields(schema.shape[key], field, [...path, key]);
    // The API server drops a null.
    return field === null ? [] : [[...path, key]];
  });
}
