import type { Intent } from '../model/intent.js';
import { EMPTY_LEDGER, isTearingDown, type Ledger } from '../model/ledger.js';
import type { ClusterBackend } from '../model/ports.js';
import type { Report } from '../model/report.js';
import { assumedLedger } from '../plan/assumed.js';
import { plan } from '../plan/index.js';
import { toReport } from '../plan/outcome.js';
import { unseen } from '../plan/unseen.js';
import type { ConnectionOptions } from '../temporal/connections.js';
import { openTemporal } from '../temporal/index.js';
import { Observer } from './observer.js';

export interface PreviewOptions extends ConnectionOptions {
  readonly ledger?: Ledger | undefined;
  readonly cluster?: ClusterBackend | undefined;
  /** The UID of the intent's ConfigMap, if the cluster has one. */
  readonly installation?: string | undefined;
  /** With no ledger, removals are taken from this earlier intent. */
  readonly base?: Intent | undefined;
  /** Plans as the teardown hook would. */
  readonly teardown?: boolean | undefined;
}

/** The live plan for an intent. It writes nothing, and a server that cannot be reached is an error in the report. */
export async function preview(intent: Intent, options: PreviewOptions): Promise<Report> {
  const temporal = openTemporal(intent, options);
  try {
    const known = options.ledger ?? (options.base && assumedLedger(options.base));
    const ledger = known ?? EMPTY_LEDGER;
    const cluster = options.cluster !== undefined;
    const teardown = options.teardown || isTearingDown(ledger, options.installation);
    const observer = new Observer({ ...temporal, cluster: options.cluster });
    const { subjects, notes } = await observer.settle((observed) =>
      plan(intent, observed, ledger, Date.now(), { cluster, teardown }),
    );
    const all = [...notes, ...unseen(intent, { ledger: known !== undefined, cluster })];
    return toReport(
      intent,
      { subjects, notes: all },
      { phase: 'plan', now: Date.now(), connections: temporal.dialled(), actions: [] },
    );
  } finally {
    await temporal.close();
  }
}
