import { InputError } from '../../core/problem.js';
import { count, listed } from '../../core/words.js';
import type { Intent } from '../../kinds/index.js';
import { describePlace, isInPackage, refusalOf } from '../../kinds/worker/init/on-server.js';
import type { FoundWorker, Survey } from '../../kinds/worker/init/survey.js';
import { intentFor, sunsetFor, withKeys } from '../../kinds/worker/scan/intent.js';
import { encodeIntent } from '../../stored/intent.js';
import type { Scanned } from '../scan/index.js';
import type { Scan } from '../scan/schema.js';
import { type Declared, type Destination, declareContents } from './contents.js';

export interface FromServer {
  /** The package's survey, with the server's deployments in place of its plain Deployments. */
  readonly found: Survey;
  readonly address: string;
  readonly contents: Declared;
  /** What was found, as a sentence. */
  readonly done: string;
  readonly later: readonly string[];
}

/** Adds each thing that a scan found, that the package does not have, and that Git can name. */
export function withScan(
  survey: Survey,
  scanned: Scanned,
  kubernetesNamespace: string | undefined,
  to: Omit<Destination, 'intent'>,
): FromServer {
  const { scan } = scanned;
  checkRead(scan);
  const all = scan.namespaces.flatMap(({ name, deployments }) =>
    deployments.map((one) => ({ temporalNamespace: name, deploymentName: one.name, manager: one.manager })),
  );
  const refused = all.filter((place) => refusalOf(place) !== undefined);
  const ours = all.filter((place) => isInPackage(survey, place, kubernetesNamespace));
  const annotated = survey.workers.filter((worker) => worker.annotated);
  const declared = withKeys(
    all.filter((place) => !refused.includes(place) && !ours.includes(place)),
    [...survey.controllers, ...annotated.map(({ key }) => key)],
  );
  const contents = declareContents(scanned, { ...to, intent: checkedIntent(scan, declared) });

  const external = declared.map(
    (place): FoundWorker => ({ ...place, annotated: false, onServer: true, connection: { hostPort: scan.address } }),
  );
  const managed = declared.flatMap(({ key, manager }) => (manager === undefined ? [] : [key]));
  const denied = scan.namespaces.flatMap(({ name, access }) => (access === 'denied' ? [name] : []));
  const later = [
    ...refused.map((place) => `Left out: ${describePlace(place)}, because ${refusalOf(place)}`),
    ...contents.later,
    denied.length > 0 && `Left out, because these credentials may not read them: the namespaces ${listed(denied)}.`,
    ours.length > 0 && `Not declared as external, because the package runs them: ${listed(ours.map(describePlace))}.`,
    declared.length > 0 && 'Remove the entries of any workers that are not yours to prune.',
    managed.length > 0 &&
      `These have a manager identity, and are pruned only once it is listed in actAs or takeOverFrom: ${listed(managed)}.`,
    scan.connections.some(({ credentials }) => credentials !== 'none') &&
      'If the server needs TLS or credentials, give the connection tls, apiKeySecretRef or mutualTLSSecretRef for the Jobs.',
    `The Jobs dial ${scan.address}. If pods reach the server at another address, change hostPort.`,
  ].filter((step) => step !== false);
  return {
    found: { ...survey, workers: [...annotated, ...external], others: [], needsServer: contents.manifests.length > 0 },
    contents,
    address: scan.address,
    done: `Found ${count(all.length, 'Worker Deployment')} at ${scan.address}, and declared ${declared.length} as external.`,
    later,
  };
}

/** A file that silently lacked a namespace's workers would look complete. */
function checkRead({ namespaces }: Scan): void {
  const anyRead = namespaces.some(({ access }) => access === 'read');
  const unread = namespaces.filter(({ access }) => access !== 'read' && !(access === 'denied' && anyRead));
  const problems = unread.map(({ name, error }) => ({
    message: `Namespace ${name} could not be read, so nothing was written: ${error}`,
  }));
  if (problems.length > 0) throw new InputError(...problems);
}

function checkedIntent({ address }: Scan, places: Parameters<typeof intentFor>[1]): Intent {
  const intent = intentFor({ name: 'default', hostPort: address }, places, sunsetFor({}));
  try {
    encodeIntent(intent);
    return intent;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError({
      message: `${count(places.length, 'Worker Deployment')} are too many for one package, so nothing was written.`,
      mend: 'Make several packages, each with its own --temporal-namespace.',
    });
  }
}
