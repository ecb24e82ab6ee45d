import {
  type ClientConfigProfile,
  loadClientConfig,
  loadClientConfigProfile,
  toClientOptions,
} from '@temporalio/envconfig';
import type { Env } from '../../core/ports.js';
import { InputError, messageOf } from '../../core/problem.js';
import { type Credentials, type Endpoint, headerValue } from './endpoint.js';

export type Profiles = ReadonlyMap<string, ClientConfigProfile>;

/** CI systems set a variable that has no value to the empty string. */
function setVariables(env: Env): Record<string, string> {
  return Object.fromEntries(Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

/** The profiles of Temporal's client configuration file. The environment only says where that is. */
export function loadProfiles(env: Env): Profiles {
  try {
    return new Map(Object.entries(loadClientConfig({ overrideEnvVars: setVariables(env) }).profiles));
  } catch (error) {
    // The library trips over a file that has no `profile` table, which to Temporal's CLI only has no profiles.
    if (error instanceof TypeError && error.message.includes('undefined or null')) return new Map();
    // The parser's message quotes the lines around the fault, which may hold a key.
    const { line, code } = error as { line?: number; code?: string };
    throw new InputError({
      file: env.TEMPORAL_CONFIG_FILE || 'temporalio/temporal.toml',
      line,
      message: `Temporal's client configuration ${code ? `cannot be read (${code})` : 'is not valid'}.`,
      mend: 'Fix it, or name another file in TEMPORAL_CONFIG_FILE.',
    });
  }
}

/** The profile that `--profile` names, with the address that its credentials are for. */
export function namedProfile(name: string, profiles: Profiles): ClientConfigProfile & { readonly address: string } {
  const profile = profiles.get(name);
  if (profile?.address) return { ...profile, address: profile.address };
  const known = profiles.size > 0 ? `Use one of: ${[...profiles.keys()].join(', ')}.` : 'Set TEMPORAL_CONFIG_FILE.';
  const [message, mend] = profile
    ? [`Profile ${name} has no address.`, 'Give it the one that its credentials are for.']
    : [`Temporal's client configuration has no profile ${name}.`, known];
  throw new InputError({ field: '--profile', message, mend });
}

function credentialsOf(profile: ClientConfigProfile, source: string): Credentials {
  try {
    const { tls, apiKey } = toClientOptions(profile).connectionOptions;
    const key = apiKey ? headerValue(apiKey, 'The API key') : undefined;
    const headers = Object.entries(profile.grpcMeta ?? {}).map(([name, value]) => [
      name,
      headerValue(String(value), `The header ${name}`),
    ]);
    return { tls: tls ?? false, apiKey: key ? () => key : undefined, headers: Object.fromEntries(headers) };
  } catch (error) {
    // The path is left out: a key that was put where its path belongs would be printed.
    const { code } = error as NodeJS.ErrnoException;
    const why = code ? `A TLS file cannot be read (${code}).` : messageOf(error);
    throw new Error(`Cannot use the credentials of ${source}. ${why}`);
  }
}

export function profileEndpoint(name: string, profile: ClientConfigProfile, address: string): Endpoint {
  const credentials = `profile ${name}`;
  return { address, credentials, load: () => credentialsOf(profile, credentials) };
}

/** TEMPORAL_ADDRESS and its companions, with nothing from any profile. */
export function environmentEndpoint(env: Env, address: string): Endpoint {
  const load = () => {
    const profile = loadClientConfigProfile({ disableFile: true, overrideEnvVars: setVariables(env) });
    return credentialsOf(profile, 'the environment');
  };
  return { address, credentials: 'environment', load };
}
