import { type Connection, usesTls } from '../../../core/intent.js';

/** What every versioned pod is told. */
export const WORKER_VARIABLES = [
  'TEMPORAL_ADDRESS',
  'TEMPORAL_NAMESPACE',
  'TEMPORAL_DEPLOYMENT_NAME',
  'TEMPORAL_WORKER_BUILD_ID',
] as const;

/** What a versioned pod is told besides, by what its connection has. */
export function credentialVariables(connection: Connection) {
  const { tls, mutualTLSSecretRef, apiKeySecretRef } = connection;
  const needed = [
    ['TEMPORAL_TLS', usesTls(connection) || undefined],
    ['TEMPORAL_TLS_SERVER_NAME', tls?.serverName],
    ['TEMPORAL_TLS_SERVER_CA_CERT_PATH', tls?.caSecretRef],
    ['TEMPORAL_TLS_CLIENT_CERT_PATH', mutualTLSSecretRef],
    ['TEMPORAL_TLS_CLIENT_KEY_PATH', mutualTLSSecretRef],
    ['TEMPORAL_API_KEY', apiKeySecretRef],
  ] as const;
  return needed.filter(([, reason]) => reason !== undefined).map(([name]) => name);
}
