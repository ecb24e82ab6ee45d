import { Gauge, Registry } from 'prom-client';
import { SECOND } from '../core/duration.js';
import type { KindName } from '../core/kind.js';
import { messageOf } from '../core/problem.js';
import type { Report } from '../core/report.js';
import { itemsOf } from './subjects.js';

const DEADLINE = 10 * SECOND;
const STATES = ['Current', 'Ramping', 'Draining', 'Drained', 'Inactive'];

/** Replaces this sync's group on a Prometheus Pushgateway. An error names the host, and nothing else of the URL. */
export async function pushMetrics(url: string, report: Report): Promise<void> {
  if (!URL.canParse(url)) throw new Error('Could not push metrics: `pushgateway` is not a URL.');
  const { protocol, host, pathname, search } = new URL(url);
  const group = `namespace/${encodeURIComponent(report.namespace)}/name/${encodeURIComponent(report.name)}`;
  const target = `${protocol}//${host}${pathname.replace(/\/+$/, '')}/metrics/job/temporal-gitops/${group}${search}`;
  const registry = measure(report);
  try {
    // prom-client's own Pushgateway quotes the server's answer.
    const response = await fetch(target, {
      method: 'PUT',
      headers: { 'content-type': registry.contentType },
      body: await registry.metrics(),
      redirect: 'manual',
      signal: AbortSignal.timeout(DEADLINE),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`it answered with status ${response.status}`);
  } catch (error) {
    const cause = error instanceof Error && error.cause !== undefined ? error.cause : error;
    throw new Error(`Could not push metrics to ${host}: ${messageOf(cause) || messageOf(error)}`);
  }
}

/** All gauges: a Pushgateway holds only the last pass. */
export function measure(report: Pick<Report, KindName | 'notes' | 'actions' | 'outcome' | 'time'>): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: readonly string[] = []) =>
    new Gauge({ name: `temporal_gitops_${name}`, help, labelNames, registers: [registry] });

  const perWorker = ['worker', 'server', 'temporal_namespace', 'deployment'];
  const versions = gauge('versions', 'Version records, by state.', [...perWorker, 'state']);
  const headroom = gauge('headroom', 'Versions that still fit under maxVersions.', perWorker);
  for (const worker of report.workers) {
    // An unread deployment has no series, which is not the same as having no versions.
    if (worker.versions === undefined) continue;
    const { key, server, temporalNamespace, deploymentName } = worker;
    const labels = { worker: key, server, temporal_namespace: temporalNamespace, deployment: deploymentName };
    const states = new Map(
      worker.items.flatMap(({ buildId, status }) => (status && status !== 'Unregistered' ? [[buildId, status]] : [])),
    );
    for (const state of STATES) versions.set({ ...labels, state }, 0);
    for (const state of states.values()) versions.inc({ ...labels, state });
    if (worker.cap) headroom.set(labels, worker.cap.maxVersions - worker.versions);
  }

  const items = itemsOf(report);
  const deletes = report.actions.filter(({ verdict, error }) => verdict === 'delete' && error === undefined);
  gauge('deletes', 'Deletes that the last pass made.').set(deletes.length);
  gauge('failures', 'Items that failed in the last pass, even if they only warned.').set(
    items.filter(({ verdict }) => verdict === 'fail').length,
  );
  gauge('overdue', 'Items that wait on someone: lingering pollers, a hold, live work, a near cap.').set(
    items.filter(({ verdict, level }) => verdict === 'wait' && level === 'warning').length,
  );
  gauge('last_pass_success', '0 if the last pass failed, else 1.').set(report.outcome === 'failed' ? 0 : 1);
  gauge('last_pass_timestamp_seconds', 'When the last pass ran.').set(Date.parse(report.time) / SECOND);
  return registry;
}
