import type { Dialled } from '../core/report.js';
import type { ActionRecord, Report } from '../kinds/index.js';
import type { Health } from '../kinds/report.js';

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
  return `Temporal at ${address} (connection ${name}; credentials: ${credentials})`;
}

type Target = { readonly [Field in 'worker' | 'name' | 'temporalNamespace' | 'buildId']?: string | undefined };

/** What a write or a history entry is about. */
export function actionTarget({ worker, name, temporalNamespace, buildId }: Target): string {
  return [worker ?? name ?? temporalNamespace, buildId].filter(Boolean).join(' ');
}

export function actionMessage({ message, error }: Pick<ActionRecord, 'message' | 'error'>): string {
  return error === undefined ? message : `${message} Failed: ${error}`;
}

export function describeHealth({ status, message }: Health): string {
  return `Health: ${status}. ${message}`;
}

/** For the end of a report. One that failed has already shown its errors, and a Healthy one needs no such line. */
export function healthLines({ health, outcome }: Report): string[] {
  if (health.status === 'Healthy') return [];
  return [health.status === 'Degraded' && outcome === 'failed' ? 'Health: Degraded.' : describeHealth(health)];
}
