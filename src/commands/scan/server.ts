import type { CredentialOptions } from '../../clients/temporal/credentials.js';
import { sameAddress, withPort } from '../../clients/temporal/endpoint.js';
import { loadProfiles, namedProfile } from '../../clients/temporal/profiles.js';
import type { Connection } from '../../core/intent.js';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';
import type { ProfileOptions } from '../../job/session.js';
import { hostPort } from '../../manifests/sync/fields.js';
import { faultOf } from '../../manifests/sync/validate.js';

export interface ServerOptions extends ProfileOptions {
  readonly address?: string | undefined;
}

/** The server to scan: that of `--address`, else of `--profile`, else of TEMPORAL_ADDRESS. There is no default. */
export function chooseServer(
  { address, profile }: ServerOptions,
  env: Env,
): { readonly connection: Connection; readonly credentials: CredentialOptions } {
  const ofProfile = profile === undefined ? undefined : namedProfile(profile, loadProfiles(env)).address;
  if (address !== undefined && ofProfile !== undefined && !sameAddress(address, ofProfile)) {
    const message = `Profile ${profile} is for ${ofProfile}, so its credentials do not go to --address.`;
    throw new InputError({ field: '--profile', message, mend: 'Give only one of the two.' });
  }
  const chosen = address ?? ofProfile ?? (env.TEMPORAL_ADDRESS || undefined);
  if (chosen === undefined) {
    const mend = 'Give --address or --profile, or set TEMPORAL_ADDRESS.';
    throw new InputError({ message: 'No server is named.', mend });
  }
  const whole = withPort(chosen);
  const fault = faultOf(hostPort, whole);
  if (fault) {
    const field = address !== undefined ? '--address' : ofProfile ? `The address of ${profile}` : 'TEMPORAL_ADDRESS';
    throw new InputError({ field, ...fault });
  }
  // TEMPORAL_ADDRESS may stand in for a package's server, but not for one that the command names.
  const own = sameAddress(env.TEMPORAL_ADDRESS, chosen) ? env : { ...env, TEMPORAL_ADDRESS: undefined };
  return { connection: { name: 'default', hostPort: hostPort.parse(whole) }, credentials: { env: own, profile } };
}
