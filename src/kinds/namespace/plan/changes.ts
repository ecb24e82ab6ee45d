import type { Harmless } from '../../../core/action.js';
import { DAY, formatDuration } from '../../../core/duration.js';
import { type Fact, known, type Scope } from '../../../core/facts.js';
import type { Strings } from '../../../core/labels.js';
import { nextPoll } from '../../../core/operation.js';
import type { Found } from '../../owned/types.js';
import type { CloudSpec, MtlsAuth, OurNamespace, SearchAttributes, SelfHostedSpec } from '../spec.js';
import type { Context, Item, Live, LiveCloud, LiveSelfHosted, NamespaceTypes } from '../types.js';
import { isNew, settling } from './find.js';
import { errorOf } from './lookup.js';

/** `what` is set for a difference that a write corrects. */
type Change = Item & { readonly what?: string };

export function fieldChanges(
  context: Context,
  namespace: OurNamespace,
  { entry, live }: Found<NamespaceTypes>,
): Change[] {
  const { name, server } = entry;
  if (namespace.backend === 'cloud')
    return live.backend === 'cloud' ? cloudChanges(name, namespace.spec, live, entry.tags ?? []) : [];
  if (live.backend === 'cloud') return [];
  const scope = { connection: live.connection, namespace: name };
  const attributes: Fact<Strings> = namespace.spec.searchAttributes
    ? context.look({ type: 'namespace-attributes', ...scope })
    : known({});
  if (attributes.state === 'known') return selfHostedChanges(scope, namespace.spec, live, attributes.value);
  return attributes.state === 'absent' && isNew(context, entry)
    ? [settling(name, 'is new, and does not answer yet', nextPoll(context))]
    : [
        {
          reason: 'namespace-unreadable',
          message: `Namespace ${name} could not be read at ${server}: ${errorOf(attributes)}`,
        },
      ];
}

function changed<T>(wanted: T | undefined, live: T | undefined): T | undefined {
  return wanted === live ? undefined : wanted;
}

function entriesWhere<T>(record: Readonly<Record<string, T>> | undefined, test: (key: string, value: T) => boolean) {
  const entries = Object.entries(record ?? {}).filter(([key, value]) => test(key, value));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function differing(wanted: Strings | undefined, live: Strings = {}): Strings | undefined {
  return entriesWhere(wanted, (key, value) => live[key] !== value);
}

function keysOf(label: string, record: object | undefined): string | undefined {
  return record && `${label} ${Object.keys(record).join(', ')}`;
}

function update(
  name: string,
  what: readonly (string | undefined | false)[],
  how: Pick<Change, 'action'> & { readonly action?: Harmless },
): Change[] {
  const list = what.filter(Boolean).join('; ');
  return list
    ? [
        {
          reason: 'namespace-update',
          message: `Namespace ${name} gets what Git declares: ${list}.`,
          what: list,
          ...how,
        },
      ]
    : [];
}

function compareAttributes(name: string, wanted: SearchAttributes | undefined, live: Strings) {
  const retyped = entriesWhere(wanted, (key, type) => Object.hasOwn(live, key) && live[key] !== type);
  const conflicts = Object.entries(retyped ?? {}).map(
    ([key, type]): Change => ({
      reason: 'namespace-conflict',
      message: `Search attribute ${key} of namespace ${name} is ${live[key]}, and cannot become ${type}.`,
    }),
  );
  return { missing: entriesWhere(wanted, (key) => !Object.hasOwn(live, key)), conflicts };
}

function selfHostedChanges(scope: Scope, wanted: SelfHostedSpec, live: LiveSelfHosted, attributes: Strings): Change[] {
  const name = scope.namespace;
  const spec = {
    retention: changed(wanted.retention, live.spec.retention),
    description: changed(wanted.description, live.spec.description),
    ownerEmail: changed(wanted.ownerEmail, live.spec.ownerEmail),
    data: differing(wanted.data, live.spec.data),
  };
  const fields = [
    spec.retention !== undefined &&
      `retention ${formatDuration(spec.retention)}, from ${formatDuration(live.spec.retention ?? 0)}`,
    spec.description && 'description',
    spec.ownerEmail && 'ownerEmail',
    keysOf('data', spec.data),
  ];
  const { missing, conflicts } = compareAttributes(name, wanted.searchAttributes, attributes);
  return [
    ...update(name, fields, { action: { type: 'update-namespace', ...scope, spec } }),
    ...update(name, [keysOf('search attributes', missing)], {
      action: { type: 'add-namespace-attributes', ...scope, searchAttributes: missing ?? {} },
    }),
    ...conflicts,
  ];
}

function isSameSet(one: readonly string[], other: readonly string[] = []): boolean {
  return JSON.stringify([...one].sort()) === JSON.stringify([...other].sort());
}

function isSameMtls(wanted: MtlsAuth, live: MtlsAuth = { enabled: false }): boolean {
  const pem = ({ acceptedClientCA }: MtlsAuth) => acceptedClientCA?.replace(/\s/g, '');
  const filters = ({ certificateFilters = [] }: MtlsAuth) =>
    certificateFilters.map((filter) =>
      JSON.stringify([
        filter.commonName,
        filter.organization,
        filter.organizationalUnit,
        filter.subjectAlternativeName,
      ]),
    );
  return (
    wanted.enabled === live.enabled &&
    (wanted.acceptedClientCA === undefined || pem(wanted) === pem(live)) &&
    (wanted.certificateFilters === undefined || isSameSet(filters(wanted), filters(live)))
  );
}

/** `ourTags` are the keys that Git has declared, now or earlier. */
function cloudChanges(name: string, wanted: CloudSpec, live: LiveCloud, ourTags: readonly string[]): Change[] {
  const { fullName: namespace, resourceVersion } = live;
  const { missing, conflicts } = compareAttributes(name, wanted.searchAttributes, live.searchAttributes);
  const spec: CloudSpec = {
    regions: wanted.regions && !isSameSet(wanted.regions, live.spec.regions) ? wanted.regions : undefined,
    retentionDays: changed(wanted.retentionDays, live.spec.retentionDays),
    apiKeyAuth: changed(wanted.apiKeyAuth, live.spec.apiKeyAuth ?? false),
    mtlsAuth: wanted.mtlsAuth && !isSameMtls(wanted.mtlsAuth, live.spec.mtlsAuth) ? wanted.mtlsAuth : undefined,
    searchAttributes: missing,
    deleteProtection: (wanted.deleteProtection && !live.spec.deleteProtection) || undefined,
  };
  const fields = [
    spec.regions && `replicas in ${spec.regions.join(', ')}`,
    spec.retentionDays !== undefined && `retentionDays ${spec.retentionDays}, from ${live.spec.retentionDays}`,
    spec.apiKeyAuth !== undefined && `API keys ${spec.apiKeyAuth ? 'on' : 'off'}`,
    spec.mtlsAuth && 'mtlsAuth',
    keysOf('search attributes', missing),
    spec.deleteProtection && 'delete protection',
  ];
  const set = differing(wanted.tags, live.spec.tags);
  const remove = ourTags.filter((key) => !Object.hasOwn(wanted.tags ?? {}, key));
  const protectedStill: Change = {
    reason: 'namespace-protected',
    message: `Namespace ${name} keeps its delete protection, which only Temporal Cloud itself can turn off.`,
  };
  return [
    ...update(name, fields, { action: { type: 'update-cloud-namespace', namespace, resourceVersion, spec } }),
    ...update(name, [keysOf('tags', set), remove.length > 0 && `no tags ${remove.join(', ')}`], {
      action: { type: 'tag-cloud-namespace', namespace, set: set ?? {}, remove },
    }),
    ...conflicts,
    ...(wanted.deleteProtection === false && live.spec.deleteProtection ? [protectedStill] : []),
  ];
}

/** Undefined unless Git keeps closed workflows for less time than the server does. */
export function retentionCut(namespace: OurNamespace, live: Live): { from: string; to: string } | undefined {
  const [from = 0, to = from] = [live, namespace].map((one) =>
    one.backend === 'cloud' ? one.spec.retentionDays && one.spec.retentionDays * DAY : one.spec.retention,
  );
  return to < from ? { from: formatDuration(from), to: formatDuration(to) } : undefined;
}
