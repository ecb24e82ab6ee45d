import * as z from 'zod';
import { sortedBy } from '../../core/canonical.js';
import { itemsIn, type Scope } from '../../core/facts.js';
import { textField } from '../../core/schema-fields.js';
import type { Declarable } from '../owned/init.js';
import { scannedOwnerField } from '../owned/summary.js';
import type { Context, LiveEndpoint } from './types.js';

/** Public: part of what `scan -o json` prints. */
export const scannedEndpointSchema = z.object({
  name: textField('The Nexus endpoint’s name.'),
  taskQueue: textField('The task queue that its calls go to.'),
  owner: scannedOwnerField,
});

/** The endpoints that target a namespace: the `listing` that `scan` prints, and what `init` may declare. */
export function scanEndpoints({ look }: Pick<Context, 'look'>, scope: Scope) {
  const list = look({ type: 'nexus-endpoints-to', ...scope });
  const found = sortedBy(itemsIn(list), ({ name }) => name);
  const nexusEndpoints = found.map(({ name, target, marks }) => ({
    name,
    taskQueue: target?.taskQueue ?? '',
    owner: marks.owner,
  }));
  return {
    listing: list.state === 'failed' ? { nexusEndpointsError: list.error } : { nexusEndpoints },
    declarable: found.map((live) => declarable(scope.namespace, live)),
  };
}

const SORT = { kind: 'TemporalNexusEndpoint', noun: 'Nexus endpoint', nameField: 'name' };

function declarable(namespace: string, { name, target, description, marks }: LiveEndpoint): Declarable {
  const spec = {
    name,
    target: { temporalNamespace: namespace, taskQueue: target?.taskQueue },
    description: description || undefined,
  };
  const refusal = description === undefined ? 'its description is not plain text.' : undefined;
  return { ...SORT, name, namespace, owner: marks.owner, spec, refusal };
}
