// Described fields, for the schemas of reports.
import * as z from 'zod';

export const textField = (description: string) => z.string().describe(description);
export const countField = (description: string) => z.int().min(0).describe(description);
export const listField = <T extends z.ZodType>(item: T, description: string) => z.array(item).describe(description);

/** The type of what a schema parses, with every field and list readonly. */
export type Parsed<S> = Frozen<z.infer<S>>;

type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;
