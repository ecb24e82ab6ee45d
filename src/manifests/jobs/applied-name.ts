import { canonicalJson } from '../../core/canonical.js';
import { shortHash } from '../../core/hash.js';
import type { Resource } from '../krm/index.js';
import { namesOf } from '../labels.js';

const NEEDS_HASH = 'internal.config.kubernetes.io/needsHashSuffix';
const LETTERS: Readonly<Record<string, string>> = { 0: 'g', 1: 'h', 3: 'k', a: 'm', e: 't' };

/** After our transformer, kustomize adds a hash of the content to the name of what it has generated. */
export function appliedName({ kind, name, annotations, value }: Resource): string {
  if (!(NEEDS_HASH in annotations)) return name;
  const { data = '', binaryData, stringData, type = '' } = value;
  const content = { kind, name: '', data, ...(kind === 'Secret' ? { type, stringData } : { binaryData }) };
  // Go's JSON escapes these too.
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const hash = shortHash(canonicalJson(content).replace(/[<>&\u2028\u2029]/g, escaped), 10);
  return `${name}-${hash.replace(/./g, (digit) => LETTERS[digit] ?? digit)}`;
}

/** The names that kustomize will take for a ConfigMap's or a Secret's, and change in a Role's rules, whatever kind they are for. */
export function rewrittenNames(resources: readonly Resource[]): Set<string> {
  const data = resources.filter(({ kind }) => kind === 'ConfigMap' || kind === 'Secret');
  return new Set(data.flatMap((one) => namesOf(one).filter((name) => name !== appliedName(one))));
}
