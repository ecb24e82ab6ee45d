import { problemAt, type Resource } from '../../../../manifests/krm/index.js';
import type { Context } from '../../../../manifests/sync/context.js';
import { temporalNamespace } from '../../../../manifests/sync/fields.js';
import { parseAddress } from '../../init/settings.js';
import { environmentReader } from '../../init/variables.js';
import { containersOf, listAt } from '../../init/workloads.js';
import type { ManagedWorker } from '../../types.js';

const CONTAINERS = ['spec', 'template', 'spec', 'containers'];

/** Such as `temporal:7233` and `temporal.infra.svc:7233`. */
function isSameAddress(one: string, other: string): boolean {
  const [short = '', long = ''] = [one, other].map((text) => text.toLowerCase()).sort((a, b) => a.length - b.length);
  const colon = short.lastIndexOf(':');
  return short === long || (long.startsWith(`${short.slice(0, colon)}.`) && long.endsWith(short.slice(colon)));
}

/**
 * Refuses pods that are told another place in Temporal than the TemporalSync gives them. Ours would win, and an overlay
 * that changes only the pods' settings would then send production's pods to the base's namespace or server.
 */
export function checkContradictions(context: Context, managed: readonly ManagedWorker<Resource>[]): void {
  if (managed.length === 0 || !context.local.some(({ text }) => /NAMESPACE|ADDRESS/.test(text))) return;
  const environmentOf = environmentReader(context.local);
  for (const { worker, connection, deployments } of managed) {
    for (const container of deployments.flatMap(({ deployment }) => containersOf(deployment))) {
      const index = listAt(container.template, 'spec', 'containers').indexOf(container.fields);
      if (index < 0) continue;
      const { variables } = environmentOf(container);
      const inEnv = (name: string) => listAt(container.fields, 'env').findLastIndex((one) => one.name === name);

      function check(name: string, ours: string, field: string, differing: (text: string) => string | undefined): void {
        const variable = variables.get(name);
        if (!variable) return;
        const path = [...CONTAINERS, index, ...(inEnv(name) < 0 ? ['envFrom'] : ['env', inEnv(name)])];
        const source = variable.keptIn ? ` (${variable.keptIn})` : '';
        const given = `the TemporalSync gives the worker "${worker.key}" "${ours}"`;
        const theirs = variable.text ? differing(variable.text) : undefined;
        if (theirs !== undefined) {
          const message = `sets ${name} to "${theirs}"${source}, but ${given}, and its pods would use that.`;
          const mend = `Set ${field} in the TemporalSync to the one that is meant, and make the variable agree or remove it.`;
          context.misread.push(problemAt(container.resource, path, message, mend));
        } else if (variable.secret && inEnv(name) < 0) {
          const message = `sets ${name}${source}, which is overridden, because ${given}.`;
          context.warnings.push(problemAt(container.resource, path, message, 'Check that they agree, and remove it.'));
        }
      }

      check('TEMPORAL_NAMESPACE', worker.temporalNamespace, 'temporalNamespace', (text) =>
        text === worker.temporalNamespace || /\$\{/.test(text) ? undefined : temporalNamespace.safeParse(text).data,
      );
      // One server can have unrelated addresses, so one in `env`, which has a warning of its own, is let through.
      if (inEnv('TEMPORAL_ADDRESS') >= 0) continue;
      check('TEMPORAL_ADDRESS', connection.hostPort, `spec.connections.${connection.name}.hostPort`, (text) => {
        const { value } = parseAddress(text);
        return value && !isSameAddress(value, connection.hostPort) ? value : undefined;
      });
    }
  }
}
