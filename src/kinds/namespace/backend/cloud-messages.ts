import proto, { type temporal } from '@temporalio/proto';
import { millis } from '../../../clients/temporal/time.js';
import { formatTime } from '../../../core/duration.js';
import { marksInTags } from '../marks.js';
import type { CloudSpec } from '../spec.js';
import type { NamespaceState } from '../summary.js';
import type { LiveCloud } from '../types.js';
import { decodeAttributes, encodeAttributes } from './attributes.js';

export type CloudNamespace = temporal.api.cloud.namespace.v1.INamespace;
type Spec = temporal.api.cloud.namespace.v1.INamespaceSpec;

const { ResourceState } = proto.temporal.api.cloud.resource.v1;

const STATES: Readonly<Record<number, NamespaceState>> = {
  [ResourceState.RESOURCE_STATE_ACTIVATING]: 'Activating',
  [ResourceState.RESOURCE_STATE_ACTIVATION_FAILED]: 'ActivationFailed',
  [ResourceState.RESOURCE_STATE_ACTIVE]: 'Active',
  [ResourceState.RESOURCE_STATE_UPDATING]: 'Updating',
  [ResourceState.RESOURCE_STATE_UPDATE_FAILED]: 'UpdateFailed',
  [ResourceState.RESOURCE_STATE_DELETING]: 'Deleting',
  [ResourceState.RESOURCE_STATE_DELETE_FAILED]: 'DeleteFailed',
  [ResourceState.RESOURCE_STATE_DELETED]: 'Deleted',
  [ResourceState.RESOURCE_STATE_SUSPENDED]: 'Suspended',
  [ResourceState.RESOURCE_STATE_EXPIRED]: 'Expired',
};

export function stateOf({ state }: CloudNamespace): NamespaceState {
  return STATES[state ?? 0] ?? 'Unknown';
}

export function decodeNamespace(namespace: CloudNamespace): LiveCloud {
  const { spec } = namespace;
  const mtls = spec?.mtlsAuth;
  const createdAt = millis(namespace.createdTime);
  const tags = { ...namespace.tags };
  return {
    fullName: namespace.namespace ?? '',
    id: createdAt === undefined ? undefined : formatTime(createdAt),
    state: stateOf(namespace),
    marks: marksInTags(tags),
    resourceVersion: namespace.resourceVersion ?? '',
    operationId: namespace.asyncOperationId || undefined,
    searchAttributes: decodeAttributes(spec?.searchAttributes),
    spec: {
      regions: spec?.replicas?.length ? spec.replicas.map(({ region }) => region ?? '') : (spec?.regions ?? []),
      retentionDays: spec?.retentionDays ?? 0,
      apiKeyAuth: spec?.apiKeyAuth?.enabled ?? false,
      mtlsAuth: {
        enabled: mtls?.enabled ?? false,
        acceptedClientCA: Buffer.from(mtls?.acceptedClientCa ?? []).toString(),
        certificateFilters: (mtls?.certificateFilters ?? []).map((filter) => ({
          commonName: filter.commonName || undefined,
          organization: filter.organization || undefined,
          organizationalUnit: filter.organizationalUnit || undefined,
          subjectAlternativeName: filter.subjectAlternativeName || undefined,
        })),
      },
      deleteProtection: spec?.lifecycle?.enableDeleteProtection ?? false,
      tags,
    },
  };
}

/** An update replaces the whole spec. It is changed in place, so that all else, and what our protos do not know, is sent back as it came. */
export function overlay(spec: Spec, changes: CloudSpec): Spec {
  const { regions, retentionDays, apiKeyAuth, mtlsAuth, searchAttributes, deleteProtection } = changes;
  if (regions) {
    spec.replicas = regions.map((region) => spec.replicas?.find((one) => one.region === region) ?? { region });
    spec.regions = [];
  }
  if (retentionDays !== undefined) spec.retentionDays = retentionDays;
  if (apiKeyAuth !== undefined) spec.apiKeyAuth = Object.assign(spec.apiKeyAuth ?? {}, { enabled: apiKeyAuth });
  if (searchAttributes) spec.searchAttributes = { ...spec.searchAttributes, ...encodeAttributes(searchAttributes) };
  if (deleteProtection) spec.lifecycle = Object.assign(spec.lifecycle ?? {}, { enableDeleteProtection: true });
  if (mtlsAuth) {
    const { enabled, acceptedClientCA: pem, certificateFilters: filters } = mtlsAuth;
    const { CertificateFilterSpec } = proto.temporal.api.cloud.namespace.v1;
    spec.mtlsAuth = Object.assign(spec.mtlsAuth ?? {}, {
      enabled,
      ...(pem !== undefined && { acceptedClientCa: Buffer.from(pem), acceptedClientCaDeprecated: null }),
      ...(filters && { certificateFilters: filters.map((filter) => CertificateFilterSpec.fromObject(filter)) }),
    });
  }
  return spec;
}
