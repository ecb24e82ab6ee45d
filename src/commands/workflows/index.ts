import { openConnections } from '../../clients/temporal/connections.js';
import type { CredentialOptions } from '../../clients/temporal/credentials.js';
import { formatTime } from '../../core/duration.js';
import type { Intent } from '../../kinds/index.js';
import type { Worker } from '../../kinds/worker/types.js';
import { heldWorkers } from '../../kinds/worker/versions/backend/held.js';
import type { Workflows } from './schema.js';

type Options = CredentialOptions & { readonly build?: string | undefined };

export async function pinnedWorkflows(intent: Intent, asked: readonly Worker[], options: Options): Promise<Workflows> {
  const connections = openConnections(intent, options);
  const workers = await heldWorkers(connections, asked, options.build).finally(() => connections.close());
  const hasFailed = workers.flatMap((one) => [one, ...one.versions]).some(({ error }) => error !== undefined);
  const outcome = hasFailed ? 'failed' : 'done';
  return { format: 1, time: formatTime(Date.now()), connections: connections.dialled(), outcome, workers };
}
