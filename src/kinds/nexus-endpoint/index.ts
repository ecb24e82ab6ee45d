import * as z from 'zod';
import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { deleteLimitSchema, senderSpecFields } from '../owned/sender.js';
import { manifest } from './manifest.js';
import { planner } from './plan/index.js';
import { diff, report } from './report.js';
import { type EndpointReads, type EndpointTypes, endpointEntrySchema } from './types.js';

export const nexusEndpoints: KindOf<EndpointTypes> = {
  ...planner,
  type: 'nexus-endpoint',
  manifest,
  report,
  diff,
  stored: {
    entry: endpointEntrySchema,
    decode({ parse }) {
      const endpoint = z.object({
        ...senderSpecFields,
        taskQueue: z.string(),
        description: z.string().optional(),
        allowedCallers: z.array(z.string()).optional(),
        cloud: z.literal(true).optional(),
      });
      return parse(
        z.object({ nexusEndpoints: z.array(endpoint).optional(), nexusEndpointDeletion: deleteLimitSchema }),
      );
    },
  },
  reads: {
    'nexus-endpoint': {},
    'nexus-endpoints-to': { shared: true, isRepeated: () => false },
    'nexus-endpoint-operation': {},
  } satisfies Record<keyof EndpointReads, ReadRules<EndpointTypes>>,
  backend: async (clients) => (await import('./backend/index.js')).endpointBackend(clients),
};
