import { formatDuration, MINUTE, SECOND } from '../../core/duration.js';
import { INTENT_KEY } from '../../core/job-contract.js';
import { GROUP, HEALTH_ANNOTATION, LABEL } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import type { KindName, Report, Reported, ReportItem } from '../../kinds/index.js';
import { perKind } from '../../kinds/registry.js';
import type { Health, Series } from '../../kinds/report.js';
import { digestOf, sweepIntervalIn } from '../../stored/intent.js';
import type { Api } from './api.js';
import { type ConfigMap, pathOf, type SyncRef } from './kinds.js';
import { METADATA_ONLY } from './objects.js';
import { pack, ROOM, readPart, revisePart, unpack } from './records.js';
import { seriesData, seriesIn } from './series.js';
import { argoTracking } from './tracking.js';

const KEY = 'report.json.gz';
const LONGEST_MESSAGE = 1024;
/** A report is too old once this many sweeps are missing, and one of them has had this long to run. */
const [MISSED_SWEEPS, SWEEP_TIME] = [3, 10 * MINUTE];
/** The digest of the intent that the health is about. Flux's health check compares it with the one that it applied. */
const HEALTH_DIGEST = `${GROUP}/health-digest`;

export interface StoredReport extends Report {
  /** The digest of the intent that the pass ran. The first release stored neither this nor `health`. */
  readonly digest?: string | undefined;
  /** Which application of that intent the pass ran. Unset if the cluster had none, and in a report of version 0.1.0. */
  readonly applied?: string | undefined;
  /** Some of the report was left out so that it would fit. */
  readonly trimmed?: true;
}

/** Keeps the `limit` gravest items of each list, and the latest actions. */
function trim(report: StoredReport, limit: number): StoredReport {
  const gravest = (items: readonly ReportItem[]) => {
    const byLevel = ['error', 'warning', 'info'].flatMap((level) => items.filter((item) => item.level === level));
    const ranked = [...new Set([...items.filter(({ health }) => health), ...byLevel])];
    const kept = new Set(ranked.slice(0, limit));
    return items.filter((item) => kept.has(item));
  };
  const wide = limit * 128;
  const groups = <T extends { readonly items: readonly ReportItem[] }>(all: readonly T[]) =>
    all.slice(0, wide).map((group) => ({ ...group, items: gravest(group.items) }));
  return {
    ...report,
    trimmed: true,
    ...(perKind(({ name }) => groups<Reported>(report[name] ?? [])) as unknown as Pick<Report, KindName>),
    notes: gravest(report.notes),
    actions: report.actions.slice(Math.max(0, report.actions.length - wide)),
  };
}

async function fitted(report: StoredReport): Promise<string> {
  let packed = await pack(report);
  for (const limit of [64, 16, 4, 1, 0]) if (packed.length > ROOM) packed = await pack(trim(report, limit));
  return packed.toString('base64');
}

/**
 * Tells one application of an intent from the next, which a revert gives the same digest. It is the time at which the
 * API server last saw a change by whoever writes the intent, so another's annotation makes no difference.
 */
export function appliedOf({ metadata: { uid, resourceVersion, managedFields = [] } }: ConfigMap): string {
  const times = managedFields.flatMap(({ time, fieldsV1 = {} }) => ('f:data' in fieldsV1 && time) || []);
  return `${uid} ${times.sort().at(-1) ?? resourceVersion}`;
}

/** Whether a report is about the intent as it is now in the cluster, and not about an earlier application of it. */
function isAbout(report: StoredReport | undefined, intent: ConfigMap | undefined): report is StoredReport {
  if (report?.digest === undefined) return false;
  const isSameApplication = report.applied === undefined || report.applied === (intent && appliedOf(intent));
  return isSameApplication && report.digest === (digestIn(intent) ?? report.digest);
}

function healthFor(report: StoredReport | undefined, intent: ConfigMap | undefined): Health {
  if (isAbout(report, intent)) return report.health;
  return { status: 'Progressing', message: 'No Job has reported on the latest change yet.' };
}

/** Sweeps that have stopped leave their last report behind, and from this time that says nothing of how things stand. */
function expiryOf(report: StoredReport | undefined, intent: ConfigMap | undefined) {
  const interval = report && sweepIntervalIn(intent?.data?.[INTENT_KEY]);
  if (!report || !interval) return undefined;
  const message = `No Job has reported since ${report.time}, although a sweep is due every ${formatDuration(interval)}. Check that the CronJob runs.`;
  return { at: Date.parse(report.time) + MISSED_SWEEPS * interval + SWEEP_TIME, message };
}

function digestIn(intent: ConfigMap | undefined): string | undefined {
  const text = intent?.data?.[INTENT_KEY];
  return text === undefined ? undefined : digestOf(text);
}

function reportIn(sync: SyncRef, live: ConfigMap | undefined): StoredReport | undefined {
  return unpack<StoredReport>(sync, live, KEY, 'The next Job replaces it.', ({ notes }) => Array.isArray(notes));
}

/** A damaged report is no obstacle to writing a new one. */
function readableIn(sync: SyncRef, live: ConfigMap | undefined): StoredReport | undefined {
  try {
    return reportIn(sync, live);
  } catch {
    return undefined;
  }
}

/**
 * Stores what `revise` makes of the last report, which it reads only if it must. If it gives nothing, the report stays.
 * Either way the health annotations are brought up to date with the live intent. Says whether a report was stored.
 */
export async function reviseStatus(
  api: Api,
  sync: SyncRef,
  revise: (last: () => StoredReport | undefined) => StoredReport | undefined,
): Promise<boolean> {
  let isStored = false;
  await revisePart(api, sync, 'status', async (live) => {
    const last = () => readableIn(sync, live);
    const intent = await readPart(api, sync, 'intent');
    const digest = digestIn(intent);
    const next = revise(last);
    // A pass of another intent, such as one that is about to find itself superseded, must not hide the live one's report.
    const isStale = next && intent && !isAbout(next, intent) && isAbout(last(), intent);
    const report = isStale ? undefined : next;
    isStored = report !== undefined;
    const standing = report ?? last();
    const { status, message } = healthFor(standing, intent);
    const expiry = expiryOf(standing, intent);
    const tracking = intent && argoTracking(sync, 'status', intent);
    const health = {
      [HEALTH_ANNOTATION.status]: status,
      [HEALTH_ANNOTATION.message]: message.slice(0, LONGEST_MESSAGE),
      [HEALTH_ANNOTATION.expires]: expiry ? (expiry.at / SECOND).toFixed(0) : '',
      ...(digest !== undefined && { [HEALTH_DIGEST]: digest }),
    };
    return {
      ...tracking,
      annotations: { ...tracking?.annotations, ...health },
      binaryData: report && { [KEY]: await fitted(report), ...(await seriesData(sync, live, report)) },
    };
  });
  return isStored;
}

export interface Status {
  readonly health: Health;
  /** Unset until a pass has reported. */
  readonly report?: StoredReport | undefined;
  readonly series?: readonly Series[] | undefined;
}

/** Undefined if the cluster has neither the package's intent nor a report. */
export async function readStatus(api: Api, sync: SyncRef): Promise<Status | undefined> {
  const live = await readPart(api, sync, 'status');
  const report = reportIn(sync, live);
  const intent = await readPart(api, sync, 'intent');
  if (!report && !intent) return undefined;
  const reported = healthFor(report, intent);
  const expiry = reported.status === 'Healthy' ? expiryOf(report, intent) : undefined;
  const isOverdue = expiry && Date.now() + api.clockLead > expiry.at;
  const health: Health = isOverdue ? { status: 'Progressing', message: expiry.message } : reported;
  return {
    health,
    series: seriesIn(sync, live),
    report: report && ({ ...report, ...perKind(({ name }) => report[name] ?? []), health } as StoredReport),
  };
}

/** The packages that have an intent, in one Kubernetes namespace or in all. */
export function listPackages(api: Api, namespace: string | undefined): Promise<SyncRef[]> {
  const path = namespace === undefined ? '/api/v1/configmaps' : pathOf('ConfigMap', namespace);
  return api.list({ path, query: { labelSelector: LABEL.sync }, accept: METADATA_ONLY }, ({ metadata }: ConfigMap) => {
    const name = metadata.labels?.[LABEL.sync] ?? '';
    return metadata.name === partName(name, 'intent') ? [{ namespace: metadata.namespace, name }] : [];
  });
}
