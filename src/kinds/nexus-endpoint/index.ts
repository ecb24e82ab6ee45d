import * as z from 'zod';
import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { deleteLimitSchema } from '../owned/sender.js';
import { manifest } from './manifest.js';
import { planner } from './plan/index.js';
import { diff, report } from './report.js';
import { type EndpointReads, type EndpointTypes, endpointEntrySchema, storedEndpointSchema } from './types.js';

export const nexusEndpoints: KindOf<EndpointTypes> = {
  ...planner,
  type: 'nexus-endpoint',
  manifest,
  report,
  diff,
  stored: {
    entry: endpointEntrySchema,
    decode: ({ parse }) =>
      parse(
        z.object({
          nexusEndpoints: z.array(storedEndpointSchema).optional(),
          nexusEndpointDeletion: deleteLimitSchema,
        }),
      ),
  },
  reads: {
    'nexus-endpoint': {},
    'nexus-endpoints-to': { shared: true, isRepeated: () => false },
    'nexus-endpoint-operation': {},
  } satisfies Record<keyof EndpointReads, ReadRules<EndpointTypes>>,
  backend: async (clients) => (await import('./backend/index.js')).endpointBackend(clients),
};
