// Described fields, for the schemas of reports.
import * as z from 'zod';

export const textField = (description: string) => z.string().describe(description);
export const countField = (description: string) => z.int().min(0).describe(description);
export const listField = <T extends z.ZodType>(item: T, description: string) => z.array(item).describe(description);

/** Every field required and writable, so that a comparison also sees the optional ones. */
export type Shape<T> = T extends readonly (infer Item)[]
  ? Shape<Item>[]
  : T extends object
    ? { -readonly [Key in keyof T]-?: Shape<NonNullable<T[Key]>> | (undefined extends T[Key] ? null : never) }
    : T;
