/** Edits from one to the other, a swap of neighbours counting as one. */
export function distance(from: string, to: string): number {
  let before: number[] = [];
  let last = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 0; i < from.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < to.length; j++) {
      const swap = from[i] === to[j - 1] && from[i - 1] === to[j] ? before[j - 1] : undefined;
      const keep = (last[j] ?? 0) - Number(from[i] === to[j]);
      row.push(1 + Math.min(keep, last[j + 1] ?? 0, row[j] ?? 0, swap ?? Infinity));
    }
    [before, last] = [last, row];
  }
  return last[to.length] ?? 0;
}

/** The few names that are most like the one that was written. One that has it as a part, or is a part of it, comes first. */
export function nearestNames(written: string, names: readonly string[], most = 3): string[] {
  const wanted = written.toLowerCase();
  return names
    .map((name) => {
      const other = name.toLowerCase();
      return { name, isApart: !other.includes(wanted) && !wanted.includes(other), edits: distance(wanted, other) };
    })
    .sort((a, b) => Number(a.isApart) - Number(b.isApart) || a.edits - b.edits)
    .slice(0, most)
    .map(({ name }) => name);
}
