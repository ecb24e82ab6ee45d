export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

export function isOrAre(amount: number): string {
  return amount === 1 ? 'is' : 'are';
}

const LONGEST_QUOTE = 200;

/** The start of another program's message, on one line and short enough to quote. */
export function clip(text: string): string {
  const characters = [
    ...text
      .trim()
      .slice(0, 4 * LONGEST_QUOTE)
      .replace(/\s+/g, ' '),
  ];
  return characters.length > LONGEST_QUOTE ? `${characters.slice(0, LONGEST_QUOTE).join('')}...` : characters.join('');
}

export function listed(names: readonly string[], most = 8): string {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Only a full hash is cut. A revision such as Flux's `main@sha1:...` would lose its meaning. */
export function shortCommit(commit: string): string {
  return /^[\da-f]{40,}$/.test(commit) ? commit.slice(0, 7) : commit;
}
