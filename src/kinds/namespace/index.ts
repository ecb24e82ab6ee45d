import * as z from 'zod';
import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { namespaceEntrySchema } from './entry.js';
import { manifest } from './manifest/index.js';
import { planner } from './plan/index.js';
import { diff, report } from './report.js';
import { storedNamespaceSchema } from './spec.js';
import type { NamespaceReads, NamespaceTypes } from './types.js';

/** The limit on deletes looks at every namespace from each one's loop. */
const SHARED: ReadRules<NamespaceTypes> = { shared: true };

export const namespaces: KindOf<NamespaceTypes> = {
  ...planner,
  type: 'namespace',
  manifest,
  stored: {
    entry: namespaceEntrySchema,
    decode({ parse }) {
      const namespaceDeletion = z.object({ maxDeletes: z.number().min(0), deleteAfter: z.number().min(0).optional() });
      return parse(z.object({ namespaces: z.array(storedNamespaceSchema), namespaceDeletion }));
    },
  },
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
