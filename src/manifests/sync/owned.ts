// What the manifests of Schedules and Nexus endpoints have in common.

import * as z from 'zod';
import { sortedBy } from '../../core/canonical.js';
import { isNamed } from '../../core/cloud.js';
import type { Connection } from '../../core/intent.js';
import { GROUP, NAMESPACE_ANNOTATION as KEY } from '../../core/labels.js';
import type { DeclaredNamespace } from '../../core/neighbours.js';
import type { Problem } from '../../core/problem.js';
import { isKind, type Path, problemAt, type Resource, valueAt } from '../krm/index.js';
import { API_VERSION, namesOf } from '../labels.js';
import { checkAnnotationKeys, readPolicy, readTakeOver } from './annotations.js';
import type { Context } from './context.js';
import { checkLayout } from './layout.js';
import { didYouMean } from './validate.js';

/** Reads a manifest's annotations, and checks that nothing in it is out of place. The kind reads `others`. */
export function readOwnership(resource: Resource, problems: Problem[], others: readonly string[] = []) {
  checkLayout(resource, problems);
  checkAnnotationKeys(resource, [KEY.policy, KEY.takeOverFrom, ...others], problems);
  return { policy: readPolicy(resource, problems), takeOverFrom: readTakeOver(resource, problems) };
}

/** The namespace that a manifest names, or else the one that a worker would get. */
export function chooseNamespace(
  { spec, problems, resources }: Context & { readonly resources: readonly Resource[] },
  declared: readonly DeclaredNamespace[],
  resource: Resource,
  path: Path,
): string | undefined {
  const present = declared.filter(({ absentId }) => absentId === undefined);
  const only = present.length === 1 && present[0]?.backend === 'self-hosted' ? present[0].name : undefined;
  const name = (valueAt(resource.value, path) as string | undefined) ?? spec.defaults?.temporalNamespace ?? only;
  if (name === undefined) {
    const message = 'is missing, and the package does not declare exactly one self-hosted namespace to use.';
    problems.push(problemAt(resource, path, message, 'Set it here, or in the TemporalSync’s spec.defaults.'));
    return undefined;
  }
  if (present.some((one) => one.name === name)) return name;
  // As a kustomize transformer we run after its prefixes and suffixes, and before references follow them.
  const renamed = resources.find(
    (one) =>
      isKind(one, GROUP, 'TemporalNamespace') &&
      namesOf(one).includes(name) &&
      present.some((each) => each.name === one.name),
  );
  return renamed?.name ?? name;
}

/** The connection that a manifest names, or else that of its namespace, or else the one that a worker would get. */
export function chooseConnection(
  { spec }: Context,
  connections: readonly Connection[],
  declared: readonly DeclaredNamespace[],
  wanted: { readonly connection?: string | undefined; readonly temporalNamespace: string },
): string {
  const namespaces = declared.filter((one) => isNamed(one, wanted.temporalNamespace));
  const ofNamespace = namespaces.length === 1 ? namespaces[0]?.connection : undefined;
  const only = connections.length === 1 ? connections[0]?.name : undefined;
  return wanted.connection ?? ofNamespace ?? spec.defaults?.connection ?? only ?? 'default';
}

export function checkConnection(
  resource: Resource,
  path: Path,
  name: string,
  connections: readonly Connection[],
  problems: Problem[],
): void {
  const names = connections.map((connection) => connection.name);
  if (names.includes(name)) return;
  const mend = didYouMean(name, names) ?? 'Declare it under the TemporalSync’s spec.connections.';
  problems.push(problemAt(resource, path, `names the connection "${name}", which the package does not have.`, mend));
}

/**
 * Reads every resource of one of our kinds, in the order of their keys, so that moving a manifest between files leaves
 * the stored intent as it was. Undefined if there is none, which keeps the kind out of the intent.
 */
export function readEach<Spec extends { readonly name: string }>(
  { resources, problems }: { readonly resources: readonly Resource[]; readonly problems: Problem[] },
  kind: string,
  read: (resource: Resource) => Spec | undefined,
  keyOf: (spec: Spec) => string,
): Spec[] | undefined {
  const found = new Map<string, Spec>();
  for (const resource of resources.filter((one) => isKind(one, GROUP, kind))) {
    const spec = read(resource);
    if (spec && found.has(keyOf(spec))) {
      const message = `declares "${spec.name}" a second time.`;
      problems.push(problemAt(resource, ['metadata', 'name'], message, 'Keep one of the two manifests.'));
    } else if (spec) found.set(keyOf(spec), spec);
  }
  return found.size > 0 ? sortedBy(found, ([key]) => key).map(([, spec]) => spec) : undefined;
}

/** A field of the `TemporalSync` that limits how many of something are deleted at once. */
export function deleteLimit(plural: string, usual: number) {
  const maxDeletes = z
    .int()
    .min(0)
    .default(usual)
    .describe('If more leave Git at once, none is deleted and the sync fails.');
  return z.strictObject({ maxDeletes }).optional().describe(`Limits on deleting ${plural}.`);
}

/** The whole manifest, for its JSON Schema. */
export function ownedDocument(
  kind: string,
  nameField: string,
  spec: z.ZodType,
  description: string,
  otherAnnotations: z.ZodRawShape = {},
) {
  const annotations = z.looseObject({
    [KEY.policy]: z
      .enum(['delete', 'retain'])
      .optional()
      .describe('What leaving Git does to it. Default: `delete` if we created it, `retain` if we adopted it.'),
    [KEY.takeOverFrom]: z
      .string()
      .optional()
      .describe('The identity (a glob) of a package to take it from. Without it, theirs is left alone.'),
    ...otherAnnotations,
  });
  const metadata = z.looseObject({
    name: z.string().describe(`Its name in Temporal, unless \`spec.${nameField}\` is set.`),
    annotations: annotations.optional().describe('Who owns it, and how it is deleted.'),
  });
  return z
    .strictObject({
      apiVersion: z.literal(API_VERSION).describe('The group and version of this kind.'),
      kind: z.literal(kind).describe('The kind.'),
      metadata: metadata.describe('Kubernetes metadata.'),
      spec: spec.describe('What it should be.'),
    })
    .describe(description);
}
