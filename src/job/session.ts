import { isDeepStrictEqual } from 'node:util';
import { fileLedger } from '../clients/file-ledger.js';
import { type Cluster, openCluster } from '../clients/kubernetes/index.js';
import type { SyncRef } from '../clients/kubernetes/kinds.js';
import { SECOND } from '../core/duration.js';
import { partName } from '../core/names.js';
import { InputError } from '../core/problem.js';
import { systemClock } from '../engine/clock.js';
import { checkOwner, signed } from '../engine/ledger-owner.js';
import type { PreviewOptions } from '../engine/preview.js';
import type { Intent, LedgerStore } from '../kinds/index.js';
import { readIntent } from '../manifests/package/read.js';
import { loadSource } from '../manifests/source/load.js';
import type { SourceOptions } from '../manifests/source/options.js';
import { printProblems } from '../report/print.js';
import { decodeIntent, digestOf, encodeIntent } from '../stored/intent.js';
import { sourceName } from './source-name.js';

/** With `engine: plain` a Job can start before the intent that it came with has been applied. */
const INTENT_PATIENCE = 30 * SECOND;

export interface ProfileOptions {
  readonly profile?: string | undefined;
}

/** Where the intent comes from, and where its records are. */
export interface SessionOptions extends SourceOptions, ProfileOptions {
  readonly cluster?: boolean | undefined;
  readonly ledger?: string | undefined;
  readonly intent?: SyncRef | undefined;
}

/** An intent, with the places where its records are kept. */
export interface Session {
  readonly intent: Intent;
  readonly digest: string;
  readonly cluster?: Cluster | undefined;
  readonly ledger?: LedgerStore | undefined;
  /** The UID of the intent's ConfigMap. */
  readonly intentUid?: string | undefined;
  /** The text of the intent in the cluster, if there is one. */
  readonly applied?: string | undefined;
  /** Argo CD applied that intent. */
  readonly isFromArgo?: boolean | undefined;
  /** Which application of that intent the pass's reports are about. */
  reportsOn(): string | undefined;
  /** Set when the intent came from the cluster. */
  readonly live?: {
    readonly application?: string | undefined;
    isLive(): Promise<boolean>;
    isReapplied(): boolean;
  };
}

/** A person's command may be the first to write a ledger, which must then name the package as a pass's would. */
function signing(store: LedgerStore, intent: Intent): LedgerStore {
  const update: LedgerStore['update'] = (change) =>
    store.update((ledger) => {
      const next = change(ledger);
      if (next.package || isDeepStrictEqual(next, ledger)) return next;
      checkOwner(ledger, { intent, file: store.file });
      return signed(next, { intent }, false);
    });
  return { ...store, update };
}

/** For an intent read from a `PATH`. The cluster is touched only if asked for. */
export async function localSession(
  intent: Intent,
  options: SessionOptions,
  path?: string,
  signal?: AbortSignal,
): Promise<Session> {
  const cluster = options.cluster ? await openCluster(intent, { env: process.env, signal }) : undefined;
  const file = options.ledger;
  const ledger =
    file === undefined ? cluster?.ledger : { ...fileLedger(file), source: path && sourceName(path, options) };
  const stored = await cluster?.readIntent();
  return {
    intent,
    digest: digestOf(encodeIntent(intent)),
    cluster,
    ledger: ledger && signing(ledger, intent),
    intentUid: stored?.uid,
    reportsOn: () => stored?.applied,
    applied: stored?.text,
    isFromArgo: stored?.isFromArgo,
  };
}

/** What a plan of a session's intent may look at. */
export async function previewOptions(
  { intent, cluster, ledger, intentUid }: Session,
  { profile }: ProfileOptions,
): Promise<PreviewOptions> {
  const seen = { ledger: await ledger?.load(), cluster: cluster?.backend, intentUid };
  if (seen.ledger) checkOwner(seen.ledger, { intent, intentUid, file: ledger?.file, source: ledger?.source });
  return { env: process.env, profile, clockLead: cluster?.clockLead(), ...seen };
}

/** For a command that takes either a `PATH` or `--intent`. */
export async function openSession(
  command: string,
  path: string | undefined,
  options: SessionOptions,
  signal: AbortSignal = new AbortController().signal,
  awaited?: string,
): Promise<Session> {
  if (options.intent && path === undefined) return clusterSession(options.intent, awaited, signal);
  if (options.intent || path === undefined) {
    throw new InputError({ message: `${command} takes either a PATH or --intent NAMESPACE/NAME.` });
  }
  return localSession((await loadPackage(path, options)).intent, options, path, signal);
}

/** For the intent in the cluster. With `awaited`, waits a little for the intent to have that digest. */
async function clusterSession(sync: SyncRef, awaited: string | undefined, signal: AbortSignal): Promise<Session> {
  const cluster = await openCluster(sync, { env: process.env, signal });
  const where = `ConfigMap ${sync.namespace}/${partName(sync.name, 'intent')}`;
  const deadline = Date.now() + INTENT_PATIENCE;
  let stored = await cluster.readIntent();
  while (awaited !== undefined && digestOf(stored?.text ?? '') !== awaited && Date.now() < deadline) {
    await systemClock().sleep(SECOND / 2, signal);
    stored = await cluster.readIntent();
  }
  if (!stored)
    throw new InputError({
      file: where,
      message: 'It does not exist.',
      mend: 'Sync the package first, or check the name.',
    });
  const { text, uid, application, isFromArgo } = stored;
  const intent = decodeIntent(text, where);
  if (intent.name !== sync.name || intent.namespace !== sync.namespace) {
    const message = `It holds the intent of ${intent.namespace}/${intent.name}, so it was moved or renamed after the render.`;
    throw new InputError({
      file: where,
      message,
      mend: 'Set the name and namespace before temporal-gitops renders the package.',
    });
  }
  let [reportedOn, lastSeen] = [stored.applied, stored.applied];
  async function isLive(): Promise<boolean> {
    const now = await cluster.readIntent();
    lastSeen = now?.applied ?? lastSeen;
    return now?.text === text && now.uid === uid;
  }
  function isReapplied(): boolean {
    const before = reportedOn;
    reportedOn = lastSeen;
    return before !== reportedOn;
  }
  return {
    intent,
    digest: digestOf(text),
    cluster,
    ledger: signing(cluster.ledger, intent),
    intentUid: uid,
    applied: text,
    reportsOn: () => reportedOn,
    isFromArgo,
    live: { application, isLive, isReapplied },
  };
}

/** Reads the package at `PATH`, and prints its warnings. */
export async function loadPackage(path: string, options: SourceOptions) {
  const { resources, namespace, warnings } = await loadSource(path, options);
  const pkg = readIntent(resources, { namespace });
  printProblems([...warnings, ...pkg.warnings], 'warning');
  return pkg;
}
