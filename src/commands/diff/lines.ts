import { groupBy } from '../../core/groups.js';
import { causeOf } from '../../report/wording.js';
import type { Effect } from './schema.js';

/** Which row an effect is about. `subject` is its kind's type, or `package`. */
export type RowName = Pick<Effect, 'subject' | 'name' | 'server' | 'temporalNamespace' | 'temporalName'>;

/** Names a row. `show` formats each piece of the user's text. */
export type Namer = (row: RowName, show?: (text: string) => string) => string;

/** One effect, which may stand for the same effect on other rows. */
export interface Line extends Effect {
  readonly others: number;
}

/** Names each row with its Temporal namespace, and with whatever else tells it from a namesake among `all`. */
export function namerFor(all: readonly RowName[]): Namer {
  const nameOf = ({ subject, name }: RowName) => `${subject} ${name}`;
  const byName = groupBy(all, nameOf);
  return (one, show = String) => {
    const { subject, name, server, temporalNamespace, temporalName } = one;
    const namesakes = byName.get(nameOf(one)) ?? [];
    const neighbours = namesakes.filter((other) => other.temporalNamespace === temporalNamespace);
    const differs = (field: keyof RowName) => neighbours.some((other) => other[field] !== one[field]);
    const needsNamespace = temporalNamespace !== name || neighbours.length < namesakes.length;
    return [
      `${subject} ${show(name)}`,
      temporalName && differs('temporalName') && `(${show(temporalName)})`,
      temporalNamespace && needsNamespace && `in ${show(temporalNamespace)}`,
      server && differs('server') && `on ${show(server)}`,
    ]
      .filter(Boolean)
      .join(' ');
  };
}

export function labelOf(line: Line, name: Namer, show?: (text: string) => string): string {
  return name(line, show) + (line.others > 0 ? ` and ${line.others} more` : '');
}

export function eachOnItsOwn(effects: readonly Effect[]): Line[] {
  return effects.map((effect) => ({ ...effect, others: 0 }));
}

/** One edit to `defaults` is one line, however many workers inherit it. A few are still named one by one. */
export function guardsOnce(guards: readonly Effect[]): Line[] {
  const alike = groupBy(guards, ({ subject, message }) => `${subject} ${message}`);
  return [...alike.values()].flatMap(([first, ...others]) =>
    others.length < 3 ? eachOnItsOwn([first, ...others]) : { ...first, others: others.length },
  );
}

/** One server that is down is one error, however many workers it has. */
export function errorsOnce(errors: readonly Effect[]): Line[] {
  return [...groupBy(errors, ({ message }) => causeOf(message)).values()].map(([first, ...others]) => {
    const isOld = [first, ...others].every(({ cause }) => cause === 'due');
    const message = others.length > 0 ? causeOf(first.message) : first.message;
    return { ...first, others: others.length, message: message + (isOld ? ' It fails without this change too.' : '') };
  });
}
