// How Temporal Cloud is addressed.

/** The Cloud Ops API. */
export const CLOUD_ADDRESS = 'saas-api.tmprl.cloud:443';

/** Whether a manifest's `temporalNamespace` means this namespace. In Cloud that is `<name>.<account>`. */
export function isNamed(
  namespace: { readonly name: string; readonly backend: string },
  temporalNamespace: string,
): boolean {
  return namespace.name === (namespace.backend === 'cloud' ? temporalNamespace.split('.')[0] : temporalNamespace);
}
