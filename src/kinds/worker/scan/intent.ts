import { type Connection, USUAL_SWEEP } from '../../../core/intent.js';
import { fitName } from '../../../core/names.js';
import type { DeploymentName } from '../deployment/subjects.js';
import type { Worker } from '../types.js';
import { fillSunset } from '../versions/manifest.js';
import type { Sunset } from '../versions/policy.js';

export interface PolicyOptions {
  /** In milliseconds. It replaces every delay. */
  readonly delay?: number | undefined;
  readonly keep?: number | undefined;
  readonly maxVersions?: number | undefined;
}

/** With no options, this is what a package gives an external worker by default. */
export function sunsetFor({ delay, keep, maxVersions }: PolicyOptions): Sunset {
  const delays = delay === undefined ? {} : { scaledownDelay: 0, deleteDelay: delay, inactiveDelay: delay };
  return fillSunset({ ...delays, keep, maxVersions }, 1);
}

/** Gives each deployment the shortest of a few readable keys that is valid in Git, and that nothing else has. */
export function withKeys<P extends DeploymentName>(places: readonly P[], reserved: readonly string[] = []) {
  const taken = new Set(reserved);
  const keyOf = (text: string) => fitName(text.match(/[a-z\d]+/gi)?.join('-') ?? 'worker', '', 63);
  return places.map((place) => {
    const { temporalNamespace, deploymentName } = place;
    const longest = keyOf(`${temporalNamespace}/${deploymentName}`);
    const short = keyOf(deploymentName.slice(deploymentName.lastIndexOf('/') + 1));
    let key = [short, keyOf(deploymentName)].find((one) => !taken.has(one)) ?? longest;
    for (let number = 2; taken.has(key); number++) key = `${longest}-${number}`;
    taken.add(key);
    return { ...place, key };
  });
}

/** A worker with no build and no pods, which may act under any manager. */
export function externalWorker(
  { key, connection, temporalNamespace, deploymentName }: DeploymentName & Pick<Worker, 'key' | 'connection'>,
  sunset: Sunset,
): Worker {
  const policy = { actAs: ['*'], takeOverFrom: [], follower: false, deletionPolicy: 'retain' } as const;
  return { key, connection, temporalNamespace, deploymentName, sunset, ...policy };
}

/** The intent of a package that declares these deployments as external workers. */
export function intentFor(connection: Connection, places: readonly DeploymentName[], sunset: Sunset) {
  const workers = withKeys(places).map((place) => externalWorker({ ...place, connection: connection.name }, sunset));
  return {
    name: 'scan',
    namespace: 'scan',
    identity: 'temporal-gitops/scan',
    dryRun: true,
    hookTimeout: 0,
    sweepInterval: USUAL_SWEEP,
    teardown: false,
    connections: [connection],
    workers,
    orphans: [],
    isScan: true as const,
    namespaces: [],
    namespaceDeletion: { maxDeletes: 0, deleteAfter: 0 },
  };
}
