import * as z from 'zod';
import type { Parsed } from '../../../core/schema-fields.js';

// `sunset`, as the intent stores it. It shares nothing with the manifest’s schema, which may grow stricter.

const amount = z.number().min(0);

export const sunsetSchema = z.object({
  scaledownDelay: amount,
  deleteDelay: amount,
  inactiveDelay: amount,
  keep: amount,
  maxVersions: amount,
  headroom: amount,
  drainingReplicas: amount.optional(),
  warnDrainingAfter: amount.optional(),
});

export type Sunset = Parsed<typeof sunsetSchema>;
