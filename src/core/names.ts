// Names that fit what Kubernetes and Temporal allow.
import { shortHash } from './hash.js';

/** `stem` and `suffix` within `limit` characters. A stem that must be cut ends in its hash, so two never meet. */
export function fitName(stem: string, suffix: string, limit: number): string {
  if (stem.length + suffix.length <= limit) return stem + suffix;
  const hash = shortHash(stem, 8);
  const head = stem.slice(0, Math.max(0, limit - suffix.length - hash.length - 1)).replace(/[^a-z0-9]+$/i, '');
  return `${head ? `${head}-` : ''}${hash}${suffix}`;
}

export type Part =
  | 'intent'
  | 'ledger'
  | 'status'
  | 'history'
  | 'outbox'
  | 'lease'
  | 'jobs'
  | 'prepare'
  | 'sync'
  | 'sweep'
  | 'watcher'
  | 'cleanup'
  | 'teardown'
  | 'guard';

/** The name of an object that belongs to a `TemporalSync`. 52 is the limit for a CronJob, and leaves a Job room for a hash. */
export function partName(sync: string, part: Part): string {
  return fitName(sync, `-temporal-${part}`, 52);
}

export const IDENTITY_PREFIX = 'temporal-gitops/';

/** The identity of a `TemporalSync` that sets none. It is stored in owner marks, so it never changes. */
export function defaultIdentity(kubernetesNamespace: string, sync: string): string {
  return `${IDENTITY_PREFIX}${kubernetesNamespace}/${sync}`;
}

/** The text itself if a label can hold it, else something like it that ends in its hash. */
export function labelValue(text: string): string {
  if (/^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(text)) return text;
  const readable = text
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[-._]+/, '')
    .slice(0, 54);
  return `${readable}${readable && '-'}${shortHash(text, 8)}`;
}

/** Letters, marks, numbers, punctuation, symbols and spaces, but no quote, backslash or replacement character. */
const COUNTABLE = /^(?:(?!["'\\\ufffd])[\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}]){1,255}$/u;

/**
 * Whether a visibility query carries the name whole. With any other name, such as one that holds a line feed, a count
 * can be 0 while workflows run, and so can the server's own drainage check. SQL stores hold 255 characters.
 */
export function isCountable(name: string): boolean {
  return COUNTABLE.test(name);
}
