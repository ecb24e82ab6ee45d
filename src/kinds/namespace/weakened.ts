import { DAY, formatDuration, parseDuration } from '../../core/duration.js';
import { became, raised, UNSET, type Weakening, weakenedIf } from '../../core/guard.js';
import { deletesMore } from '../../core/ownership.js';
import { isCloudNamespace, isKind, valueAt } from '../../manifests/krm/index.js';
import type { CommonPackage } from '../../manifests/sync/package.js';
import type { SpecChange } from '../kind.js';
import { GRACE } from '../owned/removal.js';
import type { CloudSpec, NamespaceIntent, OurNamespace } from './spec.js';
import type { Intent, NamespaceTypes } from './types.js';

const oursOf = (namespace: NamespaceIntent) => (namespace.manager === 'temporal-gitops' ? namespace : undefined);

export function weakened({ before, after, basePackage, headPackage }: SpecChange<NamespaceTypes>): Weakening[] {
  const [ourBefore, ourAfter] = [oursOf(before), oursOf(after)];
  return [
    ...weakenedIf(
      deletesMore(after.policy, before.policy),
      after.manager === 'temporal-operator' ? 'allowDeletion, as a deletion policy,' : 'deletion-policy',
      [before.policy, after.policy],
      `Taking it out of Git will delete it${after.policy ? '' : ', if this package created it'}.`,
    ),
    ...weakenedIf(
      ourBefore !== undefined && !ourAfter && after.policy === 'delete',
      'Its manager',
      [before.manager, after.manager],
      'The operator may delete it even while workflows run.',
    ),
    ...(ourAfter ? weakenedAnnotations(ourBefore, ourAfter) : []),
    ...weakenedRetention(retentionOf(before, basePackage), retentionOf(after, headPackage)),
    ...(ourBefore?.backend === 'cloud' && ourAfter?.backend === 'cloud'
      ? weakenedCloud(ourBefore.spec, ourAfter.spec)
      : []),
  ];
}

export function withoutPermissions(namespace: NamespaceIntent): NamespaceIntent {
  if (namespace.manager !== 'temporal-gitops') return namespace;
  return { ...namespace, deleteRunningWorkflows: false, takeOverFrom: undefined, absentId: undefined };
}

export function weakenedLimits({ namespaceDeletion: before }: Intent, { namespaceDeletion: after }: Intent) {
  return [
    ...raised(
      'namespaces.maxDeletes',
      [before.maxDeletes, after.maxDeletes],
      'One commit can delete more namespaces at once.',
    ),
    ...weakenedIf(
      (after.deleteAfter ?? GRACE) < (before.deleteAfter ?? GRACE) ||
        (after.deleteAfter === undefined && Boolean(before.deleteAfter)),
      'namespaces.deleteAfter',
      [before.deleteAfter, after.deleteAfter],
      'There is less time to revert a commit that removes a namespace.',
      (delay) => (delay === undefined ? UNSET : formatDuration(delay)),
    ),
  ];
}

function weakenedAnnotations(before: OurNamespace | undefined, after: OurNamespace): Weakening[] {
  const setAnew = (field: string, key: 'takeOverFrom' | 'absentId', risk: string) =>
    weakenedIf(after[key] !== undefined && after[key] !== before?.[key], field, [before?.[key], after[key]], risk);
  return [
    ...became(
      true,
      'delete-running-workflows',
      [before?.deleteRunningWorkflows ?? false, after.deleteRunningWorkflows],
      'A delete no longer waits for the workflows that are running in it.',
    ),
    ...setAnew('take-over-from', 'takeOverFrom', 'This package takes the namespace away from a package that matches.'),
    ...setAnew('The id marked absent', 'absentId', 'The namespace with that ID is deleted, with all its history.'),
  ];
}

/** In milliseconds. An operator's namespace has it only in its manifest. */
function retentionOf(namespace: NamespaceIntent, { resources }: CommonPackage): number | undefined {
  const inDays = (days: unknown) => (typeof days === 'number' ? days * DAY : undefined);
  if (namespace.manager === 'temporal-gitops') {
    return namespace.backend === 'cloud' ? inDays(namespace.spec.retentionDays) : namespace.spec.retention;
  }
  const isCloud = namespace.backend === 'cloud';
  const manifest = resources.find(
    (resource) =>
      resource.name === namespace.name &&
      (isCloud ? isCloudNamespace(resource) : isKind(resource, 'temporal.io', 'TemporalNamespace')),
  );
  const written = valueAt(manifest?.value, ['spec', isCloud ? 'retentionDays' : 'retentionPeriod']);
  return isCloud ? inDays(written) : parseDuration(String(written));
}

/** An unset retention is left as the server has it, which may be longer than any that Git then sets. */
function weakenedRetention(before: number | undefined, after: number | undefined): Weakening[] {
  const proviso = before === undefined ? ', if the server keeps them for longer now' : '';
  return weakenedIf(
    after !== undefined && after < (before ?? Number.POSITIVE_INFINITY),
    'retention',
    [before, after],
    `The histories of closed workflows are deleted sooner${proviso}.`,
    (time) => (time === undefined ? UNSET : formatDuration(time)),
  );
}

function weakenedCloud(before: CloudSpec, after: CloudSpec): Weakening[] {
  const list = (entries: readonly string[] = []) => `[${entries.join(', ')}]`;
  const [filtersBefore, filtersAfter] = [before, after].map(({ mtlsAuth }) =>
    mtlsAuth?.certificateFilters?.map((filter) => JSON.stringify(filter)),
  );
  const [caBefore, caAfter] = [before, after].map(({ mtlsAuth }) => mtlsAuth?.acceptedClientCA?.replace(/\s/g, ''));
  // No filter at all lets in every certificate of the CA.
  const admitsMore =
    (filtersBefore?.length ?? 0) > 0 &&
    filtersAfter !== undefined &&
    (filtersAfter.length === 0 || filtersAfter.some((filter) => !filtersBefore?.includes(filter)));
  const newClients = 'Clients that could not connect before may be able to.';
  return [
    ...weakenedIf(
      before.deleteProtection === true && after.deleteProtection !== true,
      'lifecycle.enableDeleteProtection',
      [before.deleteProtection, after.deleteProtection],
      'The protection stays on for now, but Git no longer turns it back on if someone turns it off in Temporal Cloud.',
    ),
    ...weakenedIf(
      after.regions !== undefined && (before.regions ?? []).some((region) => !after.regions?.includes(region)),
      'replicas',
      [before.regions, after.regions],
      'The namespace loses its replica in a region.',
      list,
    ),
    ...became(true, 'apiKeyAuth.enabled', [before.apiKeyAuth, after.apiKeyAuth], newClients),
    ...became(true, 'mtlsAuth.enabled', [before.mtlsAuth?.enabled, after.mtlsAuth?.enabled], newClients),
    ...weakenedIf(
      caBefore !== undefined && caAfter !== undefined && caBefore !== caAfter,
      'mtlsAuth.acceptedClientCA',
      ['one CA bundle', 'another'],
      newClients,
    ),
    ...weakenedIf(admitsMore, 'mtlsAuth.certificateFilters', [filtersBefore, filtersAfter], newClients, list),
  ];
}
