/** Input beyond these is refused before it can exhaust a shared repo server. Real packages stay far below. */
export const LIMITS = {
  bytes: 128 * 1024 * 1024,
  /** Per resource. The API server itself refuses 3 MiB. */
  resourceBytes: 8 * 1024 * 1024,
  resources: 50_000,
  depth: 200,
  /** Values that aliases may add to one document. */
  aliasedValues: 100_000,
} as const;

export function mebibytes(bytes: number): string {
  return `${bytes / 1024 / 1024} MiB`;
}
