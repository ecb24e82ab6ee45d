import { matchesGlob } from '../../../core/glob.js';
import type { Item } from '../../../core/item.js';
import { lenderOf } from '../../../core/ownership.js';
import type { NamespaceEntry } from '../entry.js';
import type { CloudSpec, NamespaceKind, OurNamespace, OwnerMarks, SelfHostedSpec } from '../types.js';
import type { Change } from './changes.js';
import { ownerMark } from './entry.js';
import type { Live } from './lookup.js';

export function namespaceLender(entry: NamespaceEntry, live: Live, ours: string, takeOverFrom?: string) {
  return lenderOf(entry, live, ours, (mark) => mayTakeFrom(live.backend, takeOverFrom, mark));
}

/** A Cloud mark is the identity made to fit a tag, so there the glob is made to fit in the same way. */
export function mayTakeFrom(backend: NamespaceKind, glob: string | undefined, mark: string | undefined): boolean {
  if (glob === undefined || mark === undefined) return false;
  if (matchesGlob(glob, mark) || ownerMark(backend, glob) === mark) return true;
  const fitted = glob.toLowerCase().replace(/[^a-z0-9_*?-]+/g, '.');
  return backend === 'cloud' && /[*?]/.test(glob) && matchesGlob(`${fitted}-????????`, mark);
}

export function markChange(live: Live, marks: OwnerMarks, item: Item): Change {
  const namespace = live.fullName;
  return live.backend === 'cloud'
    ? { ...item, request: { type: 'mark-cloud-namespace', namespace, ...marks } }
    : { ...item, action: { type: 'mark-namespace', connection: live.connection, namespace, ...marks } };
}

function newKeys<T extends object>(wanted: T | undefined, live: object = {}): T | undefined {
  return wanted && (Object.fromEntries(Object.entries(wanted).filter(([key]) => !Object.hasOwn(live, key))) as T);
}

/** What Git declares, without whatever would replace, shorten or switch off something that the namespace has. */
export function onlyAdditions(namespace: OurNamespace, live: Live): OurNamespace {
  const longer = (wanted = 0, present = 0) => (wanted > present ? wanted : undefined);
  if (namespace.backend === 'self-hosted' && live.backend === 'self-hosted') {
    const { retention, description, ownerEmail, data, searchAttributes } = namespace.spec;
    const spec: SelfHostedSpec = {
      retention: longer(retention, live.spec.retention),
      description: live.spec.description ?? description,
      ownerEmail: live.spec.ownerEmail ?? ownerEmail,
      data: newKeys(data, live.spec.data),
      searchAttributes,
    };
    return { ...namespace, spec };
  }
  if (namespace.backend !== 'cloud' || live.backend !== 'cloud') return namespace;
  const { retentionDays, searchAttributes, tags } = namespace.spec;
  const spec: CloudSpec = {
    retentionDays: longer(retentionDays, live.spec.retentionDays),
    searchAttributes,
    tags: newKeys(tags, live.spec.tags),
  };
  return { ...namespace, spec };
}
