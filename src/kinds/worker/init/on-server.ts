// Which of a server's Worker Deployments `init --from-server` may declare.
import { deploymentName, temporalNamespace } from '../../../manifests/sync/fields.js';
import { faultOf } from '../../../manifests/sync/validate.js';
import type { DeploymentName } from '../deployment/subjects.js';
import type { Survey } from './survey.js';

export function refusalOf(place: DeploymentName): string | undefined {
  const own = faultOf(deploymentName, place.deploymentName)?.message;
  const ofNamespace = faultOf(temporalNamespace, place.temporalNamespace)?.message;
  return own ? `its name ${own}` : ofNamespace && `its namespace’s name ${ofNamespace}`;
}

/** What the package leaves unsaid matches anything, since declaring one deployment twice would not render. */
export function isInPackage(
  { workers, controlled, namespace }: Survey,
  place: DeploymentName,
  given: string | undefined,
): boolean {
  const home = namespace ?? given;
  const annotated = workers.filter((worker) => worker.annotated);
  return [...controlled, ...annotated].some((one) => {
    const name = one.deploymentName;
    const byDefault = home
      ? place.deploymentName === `${home}/${one.key}`
      : place.deploymentName.endsWith(`/${one.key}`);
    const isNamesake = name === undefined ? byDefault : name === place.deploymentName;
    return isNamesake && (one.temporalNamespace ?? place.temporalNamespace) === place.temporalNamespace;
  });
}

export function describePlace(place: DeploymentName): string {
  return `${place.deploymentName} in ${place.temporalNamespace}`;
}
