// How Temporal Cloud is addressed.

/** The Cloud Ops API. */
export const CLOUD_ADDRESS = 'saas-api.tmprl.cloud:443';

/** Whether this is the address of a namespace or a region of Cloud, with or without its port. */
export function isCloudHost(address: string | undefined): boolean {
  return /\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/i.test(address ?? '');
}

/** Whether a manifest's `temporalNamespace` means this namespace. In Cloud that is `<name>.<account>`. */
export function isNamed(
  namespace: { readonly name: string; readonly backend: string },
  temporalNamespace: string,
): boolean {
  return namespace.name === (namespace.backend === 'cloud' ? temporalNamespace.split('.')[0] : temporalNamespace);
}
