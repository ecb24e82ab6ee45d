import { Gauge, Registry } from 'prom-client';
import { SECOND } from '../core/duration.js';
import { messageOf } from '../core/problem.js';
import { HEALTH } from '../core/reason.js';
import type { KindName, Report } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { KINDS, reportedRows } from '../kinds/registry.js';
import { itemsOf } from './rows.js';

const DEADLINE = 10 * SECOND;

type Group = Pick<Report, 'namespace' | 'name'>;
type Standing = Partial<Pick<Report, KindName | 'health'>>;

/** Replaces this sync's group on a Prometheus Pushgateway. */
export function pushMetrics(url: string, report: Report): Promise<void> {
  return send(url, 'PUT', report, measure(report));
}

/** For a command that changed a report. The gauges about the last pass stay as that pass left them. */
export async function amendMetrics(url: string, before: Report, after: Report): Promise<void> {
  const registry = measureStanding(after);
  // A POST replaces only the gauges that have a series in it, so one that has lost them all is sent as zeros.
  for (const { name, values } of await measureStanding(before).getMetricsAsJSON()) {
    const gauge = registry.getSingleMetric(name) as Gauge;
    if ((await gauge.get()).values.length === 0) for (const { labels } of values) gauge.set(labels, 0);
  }
  await send(url, 'POST', after, registry);
}

/** A Pushgateway never forgets a group by itself. */
export function deleteMetrics(url: string, group: Group): Promise<void> {
  return send(url, 'DELETE', group);
}

/** An error names the host, and nothing else of the URL. */
async function send(
  url: string,
  method: 'PUT' | 'POST' | 'DELETE',
  { namespace, name }: Group,
  registry?: Registry,
): Promise<void> {
  if (!URL.canParse(url)) throw new Error('Could not push metrics: `pushgateway` is not a URL.');
  const { protocol, host, pathname, search } = new URL(url);
  const group = `namespace/${encodeURIComponent(namespace)}/name/${encodeURIComponent(name)}`;
  const target = `${protocol}//${host}${pathname.replace(/\/+$/, '')}/metrics/job/temporal-gitops/${group}${search}`;
  try {
    // prom-client's own Pushgateway quotes the server's answer.
    const response = await fetch(target, {
      method,
      ...(registry && { headers: { 'content-type': registry.contentType }, body: await registry.metrics() }),
      redirect: 'manual',
      signal: AbortSignal.timeout(DEADLINE),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`it answered with status ${response.status}`);
  } catch (error) {
    const cause = error instanceof Error && error.cause !== undefined ? error.cause : error;
    throw new Error(
      `Could not ${registry ? 'push metrics to' : 'delete metrics from'} ${host}: ${messageOf(cause) || messageOf(error)}`,
    );
  }
}

function gaugesOf(registry: Registry) {
  return (name: string, help: string, labelNames: readonly string[] = []) =>
    new Gauge({ name: `temporal_gitops_${name}`, help, labelNames, registers: [registry] });
}

/** The gauges that say how things stand, whether a pass or a command brought that about. */
function measureStanding(report: Standing): Registry {
  const registry = new Registry();
  const gauge = gaugesOf(registry);
  const healths = gauge('health', '1 for the status that the package has, and 0 for the others.', ['status']);
  for (const status of HEALTH) healths.set({ status }, Number(status === report.health?.status));
  const harmed = gauge('work_harmed', 'Items whose reason means that work fails or does not get done.', [
    'kind',
    'object',
    'reason',
  ]);
  for (const { kind, name, row } of reportedRows(report)) {
    for (const { reason, health } of row.items) {
      // A stored report may have a code from another release.
      if (REASONS[reason]?.harmsWork && health !== 'Progressing') harmed.inc({ kind: kind.type, object: name, reason });
    }
  }
  for (const kind of KINDS) kind.report.measure?.(report[kind.name] ?? [], gauge);
  return registry;
}

/** All gauges: a Pushgateway holds only the last push. */
export function measure(
  report: Standing & Pick<Report, KindName | 'notes' | 'actions' | 'outcome' | 'time'>,
): Registry {
  const registry = measureStanding(report);
  const gauge = gaugesOf(registry);
  const items = itemsOf(report);
  const writes = report.actions.filter(({ error }) => error === undefined);
  const deletes = writes.filter(({ verdict }) => verdict === 'delete');
  gauge('writes', 'Writes that the last pass made, with its deletes.').set(writes.length);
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
