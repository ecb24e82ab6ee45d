import type { ObjectRef, Problem } from '../../core/problem.js';
import { refOf } from './resource.js';

/** One entry of a ResourceList's `results`, as the KRM functions specification has it. */
export interface Result {
  readonly message: string;
  readonly severity?: 'error' | 'warning' | 'info' | undefined;
  readonly resourceRef?: ObjectRef | undefined;
  readonly field?: { readonly path: string } | undefined;
  readonly file?: { readonly path: string; readonly index?: number | undefined } | undefined;
  readonly tags?: Readonly<Record<string, string>> | undefined;
}

export function resultOf({ message, mend, object, field, file, index }: Problem, severity: Result['severity']): Result {
  return {
    message: mend ? `${message} ${mend}` : message,
    severity,
    resourceRef: object && refOf(object),
    field: field === undefined ? undefined : { path: field },
    file: file === undefined ? undefined : { path: file, index },
  };
}
