import type { NewGauge } from '../kind.js';
import { analysisGauges } from './analysis/gauges.js';
import { workerReason } from './reasons.js';
import type { Reported } from './types.js';

const STATES = ['Current', 'Ramping', 'Draining', 'Drained', 'Inactive'];

function sharesOf({ current, ramp }: Reported) {
  return [{ buildId: current, percentage: 100 - (ramp?.percentage ?? 0) }, ...(ramp ? [ramp] : [])];
}

export function measure(workers: readonly Reported[], gauge: NewGauge): void {
  const perWorker = (name: string, help: string, ...more: readonly string[]) =>
    gauge(name, help, ['worker', 'server', 'temporal_namespace', 'deployment', ...more]);
  const versions = perWorker('versions', 'Version records, by state.', 'state');
  const headroom = perWorker('headroom', 'Versions that still fit under maxVersions.');
  const pinned = perWorker('pinned_workflows', 'Running workflows that are pinned to an old version.', 'build_id');
  const stranded = perWorker('stranded', '1 for a version other than Current whose work no worker does.', 'build_id');
  const ramp = perWorker('ramp_percentage', 'The share of new work that the ramp takes, or 0 if there is no ramp.');
  const failures = perWorker('worker_failures', 'A worker’s items that fail, by reason code.', 'reason');
  const traffic = perWorker('traffic_percentage', 'The share of new work that a build takes.', 'build_id');
  const bad = perWorker(
    'bad_build_percentage',
    'The share of new work that still goes to a build that is rejected, is down, or goes back with its group.',
  );
  const measureAnalysis = analysisGauges(perWorker);

  for (const worker of workers) {
    const { key, server, temporalNamespace, deploymentName, items, analysis } = worker;
    const labels = { worker: key, server, temporal_namespace: temporalNamespace, deployment: deploymentName };
    for (const { verdict, reason } of items) if (verdict === 'fail') failures.inc({ ...labels, reason });
    // An unread deployment has no other series, which is not the same as having no versions.
    if (worker.versions === undefined) continue;
    const states = new Map(
      items.flatMap(({ buildId, status }) => (status && status !== 'Unregistered' ? [[buildId, status]] : [])),
    );
    for (const state of STATES) versions.set({ ...labels, state }, 0);
    for (const state of states.values()) versions.inc({ ...labels, state });
    if (worker.cap) headroom.set(labels, worker.cap.maxVersions - worker.versions);
    for (const { buildId = '', pinnedWorkflows, reason } of items) {
      if (pinnedWorkflows !== undefined) pinned.set({ ...labels, build_id: buildId }, pinnedWorkflows);
      if (reason === 'stranded') stranded.set({ ...labels, build_id: buildId }, 1);
    }
    ramp.set(labels, worker.ramp?.percentage ?? 0);
    const backedOut = items.flatMap((item) =>
      workerReason(item)?.backsOut ? (item.buildId ?? worker.target ?? []) : [],
    );
    bad.set(labels, 0);
    for (const { buildId, percentage } of sharesOf(worker)) {
      traffic.set({ ...labels, build_id: buildId ?? 'unversioned' }, percentage);
      if (buildId !== undefined && backedOut.includes(buildId)) bad.inc(labels, percentage);
    }
    if (analysis) measureAnalysis(labels, analysis);
  }
}
