import type { Connection } from '../../core/intent.js';
import { installationOf } from '../../core/ledger.js';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';
import { runSession, untilStopped } from '../../job/pass.js';
import { openSession, type Session, type SessionOptions } from '../../job/session.js';
import type { Intent } from '../../kinds/index.js';
import { perKind } from '../../kinds/registry.js';
import { externalWorker, intentFor, sunsetFor } from '../../kinds/worker/scan/intent.js';
import { leaversOf } from '../../kinds/worker/scan/leavers.js';
import type { Detach } from '../../kinds/worker/types.js';
import { type OutputOptions, printReport } from '../../report/print.js';

export interface DetachOptions extends SessionOptions, OutputOptions {
  readonly unversioned?: boolean;
  readonly dryRun?: boolean;
  readonly timeout: number;
}

/** Detaches the Worker Deployments of the package in `--intent`, or those of them that are named. */
export async function detachPackage(names: readonly string[], options: DetachOptions): Promise<void> {
  const signal = untilStopped();
  const session = await openSession('detach', undefined, options, signal);
  const { intent } = session;
  const file = `TemporalSync ${intent.namespace}/${intent.name}`;
  if (!intent.dryRun && !options.dryRun) {
    const message = 'is off, so its next Job would take the Worker Deployments back.';
    const mend =
      'Commit dryRun: true and sync it first. Or take the package out of the cluster, and then name the Worker Deployments with --address.';
    throw new InputError({ file, field: 'spec.dryRun', message, mend });
  }
  const ledger = await session.ledger?.load();
  const leaving = leaversOf(intent, ledger?.workers ?? {});
  const all = [...intent.workers, ...leaving].filter(({ follower }) => !follower);
  const hasName = (one: (typeof all)[number], name: string) => one.key === name || one.deploymentName === name;
  const unknown = names.find((name) => !all.some((one) => hasName(one, name)));
  if (unknown !== undefined) {
    const mend = `Name none, or some of: ${all.map(({ deploymentName }) => deploymentName).join(', ')}.`;
    throw new InputError({ file, message: `It holds no Worker Deployment "${unknown}".`, mend });
  }
  const workers = all
    .filter((one) => names.length === 0 || names.some((name) => hasName(one, name)))
    .map((one) => externalWorker(one, sunsetFor({})));
  const by = { identity: intent.identity, installation: ledger && installationOf(ledger) };
  await run({ ...session, intent: { ...intent, ...perKind(() => []), workers } }, { by, signal }, options);
}

/** Detaches Worker Deployments whose package has gone. */
export function detachByName(
  names: readonly string[],
  { connection, env, temporalNamespace }: { connection: Connection; env: Env; temporalNamespace: string },
  options: DetachOptions,
): Promise<void> {
  const places = [...new Set(names)].map((deploymentName) => ({ temporalNamespace, deploymentName }));
  const asScanned = intentFor(connection, places, sunsetFor({}));
  const intent: Intent = { ...asScanned, name: 'detach', namespace: temporalNamespace, isScan: undefined };
  return run({ intent, digest: '', reportsOn: () => undefined }, { env, signal: untilStopped() }, options);
}

async function run(
  session: Session,
  { by, ...request }: Pick<Detach, 'by'> & { readonly signal: AbortSignal; readonly env?: Env },
  options: DetachOptions,
): Promise<void> {
  const { unversioned, dryRun = false, timeout, profile } = options;
  const intent = { ...session.intent, dryRun, hookTimeout: timeout };
  const command = { type: 'detach', unversioned, by, workers: intent.workers.map(({ key }) => key) } as const;
  // All that it decides is kept in Temporal, since the ledger is about to go.
  const withoutLedger = { ...session, intent, ledger: undefined };
  printReport(await runSession(withoutLedger, { ...request, phase: 'sync', profile, command }), options);
}
