import { installationOf, standingTeardown } from '../core/ledger.js';
import type { ClusterBackend } from '../core/ports.js';
import type { Circumstances, Intent, Ledger, Report } from '../kinds/index.js';
import { EMPTY_LEDGER } from '../stored/ledger.js';
import type { TemporalOptions } from './backends.js';
import { Observer } from './observer.js';
import { plan } from './plan/index.js';
import { ledgerFromBase } from './plan/ledger-from-base.js';
import { leftoverNotes } from './plan/leftovers.js';
import { clusterSkew, missingInputNotes } from './plan/notes.js';
import { toReport } from './plan/outcome.js';
import { calledOff, teardownNote } from './teardown.js';

export interface PreviewOptions extends TemporalOptions {
  readonly ledger?: Ledger | undefined;
  readonly cluster?: ClusterBackend | undefined;
  /** The UID of the intent's ConfigMap, if the cluster has one. */
  readonly intentUid?: string | undefined;
  /** How far the cluster's clock is ahead of this machine's. */
  readonly clockLead?: number | undefined;
  /** With no ledger, removals are taken from this earlier intent. */
  readonly base?: Intent | undefined;
  /** Plans as the teardown hook would. */
  readonly teardown?: boolean | undefined;
  /** Plans only the rows with these keys. */
  readonly only?: readonly string[] | undefined;
  readonly command?: Circumstances['command'];
}

/** The live plan for an intent. It writes nothing, and a server that cannot be reached is an error in the report. */
export async function preview(intent: Intent, options: PreviewOptions): Promise<Report> {
  const now = () => Date.now() + (options.clockLead ?? 0);
  // Loaded on demand, so that an offline command never pays for gRPC.
  const { openTemporal } = await import('./backends.js');
  // A preview runs in CI and in Argo CD's sidecar, on manifests that nobody has approved.
  const temporal = openTemporal(intent, { ...options, now, onlyTemporal: true });
  try {
    const known = options.ledger ?? (options.base && ledgerFromBase(options.base));
    const { teardown = false } = options;
    const standing = known && standingTeardown(known, options.intentUid);
    // It shows what a deploy would do, and a deploy calls a teardown off.
    const ledger = (known && (teardown && standing ? known : calledOff(known, now()))) ?? EMPTY_LEDGER;
    const installation = options.ledger && installationOf(options.ledger);
    const cluster = options.cluster !== undefined;
    const observer = new Observer({ ...temporal, cluster: options.cluster });
    const { subjects, notes } = await observer.settle((observed) => {
      const plans = (options.only ?? [undefined]).map((only) =>
        plan(intent, observed, ledger, now(), { installation, cluster, teardown, only, command: options.command }),
      );
      return {
        subjects: plans.flatMap((one) => one.subjects),
        notes: plans.flatMap((one) => one.notes),
        reads: plans.flatMap((one) => one.reads),
      };
    });
    const all = [
      ...notes,
      ...leftoverNotes(intent, ledger),
      ...(standing ? [teardownNote(standing, false)] : []),
      ...clusterSkew(options.clockLead),
      ...missingInputNotes(intent, { ledger: known !== undefined, cluster }),
    ];
    return toReport(
      intent,
      { subjects, notes: all },
      { phase: 'plan', now: now(), connections: temporal.dialled(), actions: [] },
    );
  } finally {
    await temporal.close();
  }
}
