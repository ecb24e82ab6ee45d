import type { Reason } from '../../core/reason.js';
import { about } from '../../core/reason.js';
import { senderReasons } from '../owned/reasons.js';

export const NEXUS_ENDPOINT_REASONS = {
  ...senderReasons('nexus-endpoint', 'Nexus endpoint', 'nexusEndpoints.maxDeletes'),
  ...about('deploy', {
    'nexus-endpoint-failed': [
      'fail',
      'Cloud accepted a write to the Nexus endpoint, which then failed, or has the endpoint in a state in which it cannot be used.',
      'Fix what Cloud names. A failed write is tried again after a minute.',
    ],
  }),
} satisfies Record<string, Reason>;
