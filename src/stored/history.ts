import * as z from 'zod';
import type { Parsed } from '../core/schema-fields.js';
import { listField, textField } from '../core/schema-fields.js';
import { evidenceSchema } from '../kinds/report.js';

/** Public: what `history -o json` prints. It is stored in this form too. */
export const historySchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  entries: listField(
    z.object({
      time: textField('In RFC 3339.'),
      type: z.enum(['write', 'rejection', 'command']).describe('A write, a rejected build, or a command by a person.'),
      action: textField('The kind of write, or the command.').optional(),
      reason: textField('A reason code. A command has none.').optional(),
      worker: textField('The worker’s key, if it is about one.').optional(),
      name: textField('The name of what it is about, unless that is a worker or a namespace.').optional(),
      temporalNamespace: textField('The Temporal namespace.').optional(),
      buildId: textField('The version.').optional(),
      message: textField('What happened, and why.'),
      ...evidenceSchema.shape,
      error: textField('Set if the write or the command failed.').optional(),
      by: textField('Who ran the command, as user@host.').optional(),
      commit: textField('The commit that was last synced, where the engine tells it.').optional(),
    }),
    'Oldest first.',
  ),
});

export type History = Parsed<typeof historySchema>;
export type HistoryEntry = History['entries'][number];
