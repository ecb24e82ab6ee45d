import type { PackageConnections } from './connections.js';

/** The address of a connection. Empty if the package lacks it, which `checkConnection` reports. */
export function addressIn({ connections }: { readonly connections: PackageConnections }, name?: string): string {
  return connections.all.find((one) => one.name === name)?.hostPort ?? '';
}
