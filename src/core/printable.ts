/** Controls, line separators, bidi marks and overrides, invisible spaces, and halves of a surrogate pair. */
const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060\ufeff]/gu;
const SHORT: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function escaped(character: string): string {
  return SHORT[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line that a terminal shows as it is. What could move the cursor or reorder text is spelt out, as in JSON. */
export function printable(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** JSON that is safe to print. `JSON.stringify` alone lets C1 controls and bidi overrides through, and refuses bigints. */
export function toJson(value: unknown, indent?: number): string {
  const mark = crypto.randomUUID();
  return JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? `${mark}${each}` : each), indent)
    .replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1')
    .replace(UNSAFE, (character) => (character === '\n' ? character : escaped(character)));
}
