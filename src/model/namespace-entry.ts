import * as z from 'zod';

export const namespaceEntrySchema = z.object({ name: z.string() });
