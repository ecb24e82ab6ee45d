// The CronJob that deletes kept objects. It has an account of its own, so that the Jobs and the watcher never have a right to a Secret.
import { MINUTE } from '../../core/duration.js';
import type { Strings } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { KEPT } from '../../stored/kept.js';
import { cleanupPod } from './job-pod.js';
import { cronJobOf } from './job-spec.js';
import { annotated, grant, type Metadata, RBAC_GROUP, rule } from './rbac.js';

/** These leave the render with the last kept object, which is just when they are needed. So they have the `marks` too, and remove themselves. */
export function cleanupOf(pkg: Package, marks: Strings, ofAccount: Metadata, ofCronJob: Metadata) {
  const { intent, jobs } = pkg;
  const { name } = ofAccount;
  const rules = [
    {
      ...rule('', ['configmaps'], ['get']),
      resourceNames: [partName(intent.name, 'intent'), partName(intent.name, 'ledger')],
    },
    { ...rule('batch', ['cronjobs'], ['get']), resourceNames: [partName(intent.name, 'sweep')] },
    rule('', ['events'], ['create']),
    rule('', ['pods'], ['list']),
    rule('apps', ['deployments'], ['list']),
    rule(RBAC_GROUP, ['roles'], ['list', 'delete']),
    rule(RBAC_GROUP, ['rolebindings'], ['delete']),
    { ...rule('batch', ['cronjobs'], ['get', 'delete']), resourceNames: [name] },
    // Some clusters let only those who may delete an object give it an owner.
    { ...rule('', ['serviceaccounts'], ['patch', 'delete']), resourceNames: [name] },
    { ...rule(RBAC_GROUP, ['roles', 'rolebindings'], ['patch']), resourceNames: [name] },
  ];
  const metadata = annotated(ofAccount, marks);
  const cronJob = annotated(ofCronJob, { ...marks, ...(jobs.mayBeInPlace && { [KEPT.inPlace]: 'true' }) });
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...grant(name, metadata, rules),
    cronJobOf(cronJob, jobs.schedule, cleanupPod(pkg, name), 10 * MINUTE),
  ];
}
