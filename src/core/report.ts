import * as z from 'zod';
import type { CommonReason } from './finding.js';
import type { KindTypes } from './kind-types.js';
import { HEALTH } from './reason.js';
import type { Parsed } from './schema-fields.js';
import { textField } from './schema-fields.js';

/** An item as `-o json` prints it. Later releases add reasons and actions, so the schema lists neither. */
export const itemSchemaWith = <Fields extends z.ZodRawShape>(ofKinds: Fields) =>
  z.object({
    reason: textField('A reason code.'),
    verdict: z.enum(['keep', 'wait', 'change', 'delete', 'fail']).describe('What the reason amounts to.'),
    level: z.enum(['info', 'warning', 'error']).describe('An error fails the command.'),
    message: textField('What happens, why, and when that will change. The wording may change.'),
    ...ofKinds,
    until: textField('When time alone will change the decision, in RFC 3339.').optional(),
    action: textField('The write that is due.').optional(),
    health: z.enum(HEALTH).optional().describe('The health that it gives the package, unless that is `Healthy`.'),
  });

export const dialledSchema = z.object({
  name: textField('The connection’s name.'),
  address: textField('The address dialled.'),
  credentials: textField('Where the credentials came from.'),
});

export type Dialled = Parsed<typeof dialledSchema>;

export interface ReportItemOf<T extends KindTypes>
  extends Parsed<ReturnType<typeof itemSchemaWith<Record<never, never>>>> {
  readonly reason: T['reason'] | CommonReason;
  readonly action?: T['action']['type'] | undefined;
}

/** How one row stands, and the decisions about it. */
export type ReportedOf<T extends KindTypes> = T['summary'] & { readonly items: readonly ReportItemOf<T>[] };
