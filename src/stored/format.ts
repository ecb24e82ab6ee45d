import { InputError } from '../core/problem.js';

/** The format in which the intent and the ledger are written. Every earlier one is still read. */
export const FORMAT = 3;
export const FORMATS = [1, 2, FORMAT] as const;

/** Stops at what a later release stored, which may hold a guard that this one would ignore. */
export function refuseNewer(what: string, stored: unknown, file: string, newest = FORMAT): void {
  const format = (stored as { readonly format?: unknown } | null)?.format;
  if (typeof format !== 'number' || format <= newest) return;
  throw new InputError({
    file,
    field: 'format',
    message: `${what} has format ${format}, and this release reads only up to ${newest}.`,
    mend: 'Upgrade temporal-gitops to the release that wrote it, or a later one. For the Jobs, that is the image in spec.image.',
  });
}
