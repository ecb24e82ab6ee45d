import { isCloudHost } from '../../../../core/cloud.js';
import type { Problem } from '../../../../core/problem.js';
import { problemAt, type Resource, valueAt } from '../../../../manifests/krm/index.js';
import type { Context } from '../../../../manifests/sync/context.js';
import type { ManagedWorker, Template } from '../../types.js';

const CA_VARIABLE = /\b(TEMPORAL_TLS_SERVER_CA_CERT_(PATH|DATA)|SSL_CERT_(FILE|DIR))\b/;

/**
 * Warns where the Jobs may trust a server and the pods may not. The Jobs add the `ca.crt` of an mTLS Secret to the
 * public CAs. An SDK that is given that file trusts nothing else, and fails if it is absent, so pods never get it unasked.
 */
export function untrustedServer(context: Context, { connection, deployments }: ManagedWorker<Resource>): Problem[] {
  const { name, hostPort, tls, mutualTLSSecretRef: pair, resource } = connection;
  if (!pair || tls?.caSecretRef || isCloudHost(hostPort)) return [];
  if (context.spec.connections?.[name]?.tls?.publicCA || deployments.every(bringsOwnCa)) return [];
  const secret = context.find('Secret', pair.name)?.value;
  if (secret && !['data', 'stringData'].some((field) => valueAt(secret, [field, 'ca.crt']))) return [];

  const message =
    'gives the pods of managed workers a client certificate, but no CA to check the server with. Only the Jobs read its ca.crt.';
  const choice = `tls.caSecretRef: {name: ${pair.name}, key: ca.crt} if a private CA signed the server’s certificate, and tls.publicCA: true if a public one did.`;
  if (!resource) return [context.atSync(['spec', 'connections', name, 'mutualTLSSecretRef'], message, `Set ${choice}`)];
  const source = context.written.find((one) => one.kind === resource.kind && one.name === resource.name);
  const mend = `Give those workers an entry in the TemporalSync’s spec.connections, with ${choice}`;
  return source ? [problemAt(source, ['spec', 'mutualTLSSecretRef'], message, mend)] : [];
}

function bringsOwnCa({ deployment, configMaps }: Template<Resource>): boolean {
  return [deployment, ...configMaps.map(({ configMap }) => configMap)].some(({ text }) => CA_VARIABLE.test(text));
}
