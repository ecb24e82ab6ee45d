// A guard is a setting in Git that keeps a mistake from doing harm, such as a delay or a limit on deletes.
// Each function here gives a list, empty if the guard is no weaker, so that a kind can spread many into one.

/** A guard that a change weakens. */
export interface Weakening {
  /** As the user writes it, such as `sunset.keep`. */
  readonly field: string;
  readonly before: string;
  readonly after: string;
  /** What can happen now that could not before, as a whole sentence. */
  readonly risk: string;
}

type Sides<T> = readonly [before: T, after: T];

/** How a field that has no value is shown. */
export const UNSET = 'unset';

const plainly = (value: unknown) => (value === undefined ? UNSET : String(value));

/** For a rule of the kind's own. */
export function weakenedIf<T>(
  isWeaker: boolean,
  field: string,
  [before, after]: Sides<T>,
  risk: string,
  show: (value: T) => string = plainly,
): Weakening[] {
  return isWeaker ? [{ field, before: show(before), after: show(after), risk }] : [];
}

/** For a number that protects more the higher it is, such as a delay. */
export function lowered(field: string, sides: Sides<number>, risk: string, show?: (value: number) => string) {
  return weakenedIf(sides[1] < sides[0], field, sides, risk, show);
}

/** For a number that protects more the lower it is, such as a limit on deletes. */
export function raised(field: string, sides: Sides<number>, risk: string, show?: (value: number) => string) {
  return weakenedIf(sides[1] > sides[0], field, sides, risk, show);
}

/** For a setting with one dangerous value, such as the deletion policy `delete`. */
export function became<T>(value: T, field: string, sides: Sides<T>, risk: string) {
  return weakenedIf(sides[0] !== value && sides[1] === value, field, sides, risk);
}

/** For a list of exceptions or permissions, in which every new entry allows more. */
export function widened(field: string, sides: Sides<readonly string[]>, risk: string) {
  const [before, after] = sides;
  const isWider = after.some((entry) => !before.includes(entry));
  return weakenedIf(isWider, field, sides, risk, (list) => `[${list.join(', ')}]`);
}
