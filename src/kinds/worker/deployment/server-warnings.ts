import { describeLead, SECOND } from '../../../core/duration.js';
import type { Context, Item } from '../types.js';
import type { Subject } from './subjects.js';

/** Earlier servers give no backlog for a version, and have no manager identity. */
const OLDEST_MINOR = 29;
/** What we see of the server's clock is never ahead of it, and is at most one long poll behind it. */
const USUAL_LEAD = { most: 5 * SECOND, least: -63 * SECOND };

/** The server's release, if it is known to be older than `1.<minor>`. */
export function releaseBefore(
  { look }: Context,
  { worker }: Pick<Subject, 'worker'>,
  minor: number,
): string | undefined {
  const version = look({ type: 'server-version', connection: worker.connection, namespace: worker.temporalNamespace });
  return version.state === 'known' && Number(/^1\.(\d+)\./.exec(version.value)?.[1]) < minor
    ? version.value
    : undefined;
}

/** What is wrong with a server as a whole. It is said once, on the first worker of each connection. */
export function serverWarnings(context: Context, { worker, server }: Subject): Item[] {
  const { intent, look } = context;
  if (intent.workers.find(({ connection }) => connection === worker.connection) !== worker) return [];
  const scope = { connection: worker.connection, namespace: worker.temporalNamespace };
  const [tooOld, lead] = [releaseBefore(context, { worker }, OLDEST_MINOR), look({ type: 'clock', ...scope })];
  const items: Item[] = [];
  if (tooOld) {
    const message = `${server} runs Temporal ${tooOld}, which is too old: pruning and routing need 1.${OLDEST_MINOR} or later. Upgrade the server.`;
    items.push({ reason: 'server-too-old', message });
  }
  if (lead.state === 'known' && (lead.value > USUAL_LEAD.most || lead.value < USUAL_LEAD.least)) {
    const message = `This machine’s clock is about ${describeLead(lead.value)} that of Temporal at ${server}. Pauses, delays and pollers are timed by Temporal’s clock. Correct the one that is wrong.`;
    items.push({ reason: 'clock-skew', message });
  }
  return items;
}
