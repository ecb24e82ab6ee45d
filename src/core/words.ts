export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function describeVersions(versions: number, cap: { readonly maxVersions: number } | undefined): string {
  if (!cap) return count(versions, 'version');
  return `${versions} of ${count(cap.maxVersions, 'version')}, room for ${Math.max(0, cap.maxVersions - versions)}`;
}
