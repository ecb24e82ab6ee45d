import { CLOUD_ADDRESS } from '../../core/cloud.js';
import type { CloudConnection, CommonIntent, Connection } from '../../core/intent.js';
import { CREDENTIALS_VARIABLE } from '../../core/job-contract.js';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';
import { type Endpoint, headerValue, sameAddress } from './endpoint.js';
import { bareEndpoint, mountedEndpoint } from './mounted.js';
import { environmentEndpoint, loadProfiles, namedProfile, type Profiles, profileEndpoint } from './profiles.js';

/** What the Argo CD plugin's allow file says of an address and a Temporal namespace. Undefined: not allowed. */
export type Grant = (
  hostPort: string,
  temporalNamespace: string,
) => { readonly profile?: string | undefined } | undefined;

export interface CredentialOptions {
  readonly env: Env;
  /** `--profile`. */
  readonly profile?: string | undefined;
  /** When given, nothing else is consulted. */
  readonly grant?: Grant | undefined;
}

/** Says what to dial, and with what. Credentials go only to the address that they were configured for. */
interface Resolver {
  server(connection: Connection, temporalNamespace: string): Endpoint;
  cloud(cloud: CloudConnection, temporalNamespace: string): Endpoint;
}

export type Servers = Pick<CommonIntent, 'connections' | 'cloud'>;

export function createResolver(servers: Servers, { env, profile, grant }: CredentialOptions): Resolver {
  let loaded: Profiles | undefined;
  const profiles = () => (loaded ??= loadProfiles(env));
  if (grant) return grantedResolver(grant, profiles);
  const directory = env[CREDENTIALS_VARIABLE];
  if (!directory) return localResolver(servers, env, profiles, profile);
  const mounted = (target: Connection | CloudConnection) => mountedEndpoint(target, directory);
  return { server: mounted, cloud: mounted };
}

/** The manifest picks among the operator's grants, and decides nothing else. */
function grantedResolver(grant: Grant, profiles: () => Profiles): Resolver {
  function granted({ hostPort }: { readonly hostPort: string }, temporalNamespace: string): Endpoint {
    const allowed = grant(hostPort, temporalNamespace);
    if (!allowed) {
      throw new Error(`The plugin's allow file does not grant namespace ${temporalNamespace} at ${hostPort}.`);
    }
    if (allowed.profile === undefined) return bareEndpoint({ hostPort });
    const profile = profiles().get(allowed.profile);
    if (!profile) throw new Error(`The plugin's allow file names profile ${allowed.profile}, which does not exist.`);
    return profileEndpoint(allowed.profile, profile, profile.address || hostPort);
  }
  return { server: granted, cloud: granted };
}

function localResolver(servers: Servers, env: Env, profiles: () => Profiles, flag: string | undefined): Resolver {
  // Only where there is one server can another address, such as a tunnel's, stand for it without doubt.
  const oneServer = new Set(servers.connections.map(({ hostPort }) => hostPort)).size === 1;
  const chosen = flag === undefined ? undefined : chosenProfile(flag, profiles(), servers, oneServer);
  const standIn = oneServer && !(servers.cloud && sameAddress(chosen?.address, servers.cloud.hostPort));

  function byAddress(hostPort: string, temporalNamespace: string): Endpoint | undefined {
    if (chosen && sameAddress(chosen.address, hostPort)) return chosen;
    const matches = [...profiles()].filter(([, { address }]) => sameAddress(address, hostPort));
    const match =
      matches.find(([name]) => name === env.TEMPORAL_PROFILE) ??
      matches.find(([, { namespace }]) => namespace === temporalNamespace) ??
      matches.find(([name]) => name === 'default') ??
      matches[0];
    return match && profileEndpoint(...match, hostPort);
  }

  return {
    server(connection, temporalNamespace) {
      if (chosen && standIn) return chosen;
      const profile = byAddress(connection.hostPort, temporalNamespace);
      if (profile) return profile;
      const address = env.TEMPORAL_ADDRESS;
      return oneServer && address ? environmentEndpoint(env, address) : bareEndpoint(connection);
    },
    cloud: ({ hostPort }, temporalNamespace) =>
      byAddress(hostPort, temporalNamespace) ?? cloudFromEnvironment(hostPort, env),
  };
}

function chosenProfile(
  name: string,
  profiles: Profiles,
  { connections, cloud }: Servers,
  oneServer: boolean,
): Endpoint {
  const profile = namedProfile(name, profiles);
  const { address } = profile;
  const addresses = [...connections, ...(cloud ? [cloud] : [])].map(({ hostPort }) => hostPort);
  if (!oneServer && addresses.length > 0 && !addresses.some((each) => sameAddress(address, each))) {
    const message = `Profile ${name} is for ${address}, which is none of the package's servers (${addresses.join(', ')}).`;
    throw new InputError({ field: '--profile', message, mend: 'Give each server a profile with its own address.' });
  }
  return profileEndpoint(name, profile, address);
}

function cloudFromEnvironment(hostPort: string, env: Env): Endpoint {
  const key = env.TEMPORAL_CLOUD_API_KEY;
  // A key that was configured for a stand-in or a proxy does not go to the real Cloud either.
  if (!key || !sameAddress(env.TEMPORAL_CLOUD_ADDRESS || CLOUD_ADDRESS, hostPort)) {
    const named = env.TEMPORAL_CLOUD_ADDRESS || hostPort !== CLOUD_ADDRESS;
    const variables = `TEMPORAL_CLOUD_API_KEY${named ? ` and TEMPORAL_CLOUD_ADDRESS=${hostPort}` : ''}`;
    throw new Error(
      `No API key for Temporal Cloud at ${hostPort}. Set ${variables}, or add a profile with that address.`,
    );
  }
  const apiKey = () => headerValue(key, 'TEMPORAL_CLOUD_API_KEY');
  return { address: hostPort, credentials: 'environment', load: () => ({ tls: true, apiKey }) };
}
