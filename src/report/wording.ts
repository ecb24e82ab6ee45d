import { formatDuration } from '../core/duration.js';
import type { Move, WorkerSummary } from '../core/plan.js';
import type { ActionRecord, Dialled, Report } from '../core/report.js';
import { count, describeHold, describeWork } from '../core/words.js';
import type { NamespaceSummary } from '../kinds/namespace/types.js';

export function listed(names: readonly string[], most = 8): string {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** An error without the name of what could not be read, so that one server that is down is one error. */
export function causeOf(message: string): string {
  return message.replace(
    /^(Could not (read|list|count)|Namespace .* could not be read at) .*?: /,
    'Could not be read: ',
  );
}

export function reportTitle({ phase, dryRun }: Report): string {
  const what = phase === 'plan' ? 'Plan' : `${phase.charAt(0).toUpperCase()}${phase.slice(1)}`;
  return dryRun && phase !== 'plan' ? `${what} (dry run)` : what;
}

export function describeDialled({ name, address, credentials }: Dialled): string {
  return `Dialled ${address} (${name}; credentials: ${credentials})`;
}

export function workerTitle({ deploymentName, temporalNamespace, origin }: WorkerSummary): string {
  const why = { git: '', removed: ', removed from Git', orphan: ', an orphan' }[origin];
  return `${deploymentName} in ${temporalNamespace}${why}`;
}

export function workerFacts({ current, ramp, target, manager, hold, move }: WorkerSummary): string[] {
  const routing = [
    current !== undefined && `current ${current}`,
    ramp && `ramping ${ramp.buildId ?? 'unversioned'} at ${ramp.percentage}%`,
    target !== undefined && target !== current && `target ${target}`,
    manager && !hold && `manager ${manager}`,
  ].filter(Boolean);
  return [
    routing.join(', '),
    hold ? describeHold(hold) : '',
    move ? `${move.kind}: ${describeSteps(move)}` : '',
  ].filter(Boolean);
}

/** Such as `gate Smoke → 10% for 5m → Current`. */
export function describeSteps({ gate, steps, check }: Move): string {
  const ramps = steps.map((step) => `${step.rampPercentage}% for ${formatDuration(step.pauseDuration)}`);
  const way = [...(gate === undefined ? [] : [`gate ${gate}`]), ...ramps];
  const checked = check !== undefined && steps.length > 0 ? `, with check ${check} after each step` : '';
  return [...way, steps.length > 0 ? 'Current' : 'Current, all at once'].join(' → ') + checked;
}

export function describeVersions(versions: number, cap: WorkerSummary['cap']): string {
  if (!cap) return count(versions, 'version');
  return `${versions} of ${count(cap.maxVersions, 'version')}, room for ${Math.max(0, cap.maxVersions - versions)}`;
}

export function namespaceTitle({ backend, server, manager, origin }: NamespaceSummary): string {
  const where = backend === 'cloud' ? 'in Temporal Cloud' : server ? `on ${server}` : 'self-hosted';
  const why = { git: '', absent: ', marked absent', removed: ', removed from Git' }[origin];
  return `${where}${manager === 'temporal-gitops' ? '' : `, managed by ${manager}`}${why}`;
}

export function namespaceFacts(namespace: NamespaceSummary): string[] {
  const { state, acquired, borrowedFrom, policy, origin } = namespace;
  const how = borrowedFrom === undefined ? acquired : `borrowed from ${borrowedFrom}`;
  const facts = [state ?? 'state not read', how, `policy ${policy ?? 'not known without the ledger'}`];
  const line = facts.filter(Boolean).join(', ');
  if (state === undefined || state === 'Missing' || state === 'Deleted') return [line];
  if (policy === 'retain' && origin !== 'absent') return [line, `removal leaves it, with ${describeWork(namespace)}`];
  const verb = policy === undefined && origin !== 'absent' ? 'may destroy' : 'destroys';
  return [line, `removal ${verb} every workflow history in it; it has ${describeWork(namespace)}`];
}

export function actionSubject({ worker, temporalNamespace, buildId }: ActionRecord): string {
  return [worker ?? temporalNamespace, buildId].filter(Boolean).join(' ');
}

export function actionMessage({ message, error }: ActionRecord): string {
  return error === undefined ? message : `${message} Failed: ${error}`;
}
