import type { Mapping } from '../../../../manifests/krm/index.js';
import { credentialVariables, WORKER_VARIABLES } from '../variables.js';
import type { Version } from './version.js';

type Named = Mapping & { readonly name: string };
type List = readonly Named[] | null | undefined;

export interface PodSpec extends Mapping {
  readonly containers: readonly (Mapping & { readonly env?: List; readonly volumeMounts?: List })[];
  readonly volumes?: List;
}

const TLS_DIRECTORY = '/etc/temporal/tls';
const CA_DIRECTORY = '/etc/temporal/ca';

/** Tells every container its version and its server, by the variables that the Temporal Worker Controller uses. */
export function versionPod(spec: PodSpec, { worker, buildId, connection }: Version): PodSpec {
  const { tls, mutualTLSSecretRef, apiKeySecretRef } = connection;
  const ca = tls?.caSecretRef;
  // The kubelet would expand $(NAME).
  const literal = (text = '') => ({ value: text.replace(/\$(?=[$(])|(?<=\$)\$/g, '$$$$') });
  const sources = {
    TEMPORAL_ADDRESS: literal(connection.hostPort),
    TEMPORAL_NAMESPACE: literal(worker.temporalNamespace),
    TEMPORAL_DEPLOYMENT_NAME: literal(worker.deploymentName),
    TEMPORAL_WORKER_BUILD_ID: literal(buildId),
    TEMPORAL_TLS: literal('true'),
    TEMPORAL_TLS_SERVER_NAME: literal(tls?.serverName),
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: literal(`${CA_DIRECTORY}/${ca?.key}`),
    TEMPORAL_TLS_CLIENT_CERT_PATH: literal(`${TLS_DIRECTORY}/tls.crt`),
    TEMPORAL_TLS_CLIENT_KEY_PATH: literal(`${TLS_DIRECTORY}/tls.key`),
    TEMPORAL_API_KEY: { valueFrom: { secretKeyRef: apiKeySecretRef } },
  };
  const env = [...WORKER_VARIABLES, ...credentialVariables(connection)].map((name) => ({ name, ...sources[name] }));
  const files = [
    mutualTLSSecretRef && {
      name: 'temporal-tls',
      mountPath: TLS_DIRECTORY,
      secret: { secretName: mutualTLSSecretRef.name },
    },
    ca && {
      name: 'temporal-ca',
      mountPath: CA_DIRECTORY,
      secret: { secretName: ca.name, items: [{ key: ca.key, path: ca.key }] },
    },
  ].filter((file) => file !== undefined);
  const mounts = files.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true }));
  return {
    ...spec,
    containers: spec.containers.map((container) => ({
      ...container,
      env: overlay(container.env, env, 'name'),
      volumeMounts: overlay(container.volumeMounts, mounts, 'mountPath'),
    })),
    volumes: overlay(
      spec.volumes,
      files.map(({ name, secret }) => ({ name, secret })),
      'name',
    ),
  };
}

/** Ours replace their namesakes where those stand, since a later variable may refer to one; the rest come last. */
function overlay(theirs: List, ours: readonly Named[], key: string): List {
  if (ours.length === 0) return theirs;
  const replaced = (theirs ?? []).map((item) => ours.find((own) => own[key] === item[key]) ?? item);
  return [...replaced, ...ours.filter((own) => !replaced.includes(own))];
}
