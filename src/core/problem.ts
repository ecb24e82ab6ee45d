/** Something wrong with, or worth knowing about, what the user gave us. */
export interface Problem {
  readonly message: string;
  /** What to change, as a sentence. */
  readonly mend?: string | undefined;
  readonly file?: string | undefined;
  /** The object's place among the resources of its file, from 0. */
  readonly index?: number | undefined;
  /** From 1. */
  readonly line?: number | undefined;
  readonly object?: ObjectRef | undefined;
  /** Such as `spec.connections.default.hostPort`. */
  readonly field?: string | undefined;
}

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** `file:line: Kind/name: field: message mend`, leaving out what is not known. */
export function describeProblem({ file, line, object, field, message, mend }: Problem): string {
  const place = file !== undefined && line !== undefined ? `${file}:${line}` : file;
  const parts = [place, object && `${object.kind}/${object.name}`, field, mend ? `${message} ${mend}` : message];
  return parts.filter(Boolean).join(': ');
}

/** Bad input. Entry points print every problem, with no stack trace, and exit 1. */
export class InputError extends Error {
  readonly problems: readonly Problem[];

  constructor(...problems: readonly Problem[]) {
    super(problems.map(describeProblem).join('\n'));
    this.problems = problems;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Any error, as what to print. */
export function asProblems(error: unknown): readonly Problem[] {
  return error instanceof InputError ? error.problems : [{ message: messageOf(error) }];
}
