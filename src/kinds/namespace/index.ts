import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { manifest } from './manifest/index.js';
import { planner } from './plan/index.js';
import { diff, report } from './report.js';
import { stored } from './stored.js';
import type { NamespaceReads, NamespaceTypes } from './types.js';

/** The limit on deletes looks at every namespace from each one's loop. */
const SHARED: ReadRules<NamespaceTypes> = { shared: true };

export const namespaces: KindOf<NamespaceTypes> = {
  ...planner,
  type: 'namespace',
  manifest,
  stored,
  report,
  diff,
  reads: {
    namespace: SHARED,
    'namespace-list': SHARED,
    'namespace-attributes': SHARED,
    'namespace-work': SHARED,
    'namespace-history': SHARED,
    'namespace-activities': SHARED,
    'cloud-namespace': SHARED,
    'cloud-namespace-operation': SHARED,
  } satisfies Record<keyof NamespaceReads, ReadRules<NamespaceTypes>>,
  backend: async (clients) => (await import('./backend/index.js')).namespaceBackend(clients),
};
