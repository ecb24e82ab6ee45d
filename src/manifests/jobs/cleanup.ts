// The CronJob that deletes kept Secrets. It has an account of its own, so that the Jobs and the watcher never hold that right.
import { MINUTE } from '../../core/duration.js';
import { shortHash } from '../../core/hash.js';
import { partName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { neverPrune } from '../edits/marks.js';
import { MARK } from '../labels.js';
import { cleanupPod } from './job-pod.js';
import { cronJobOf } from './job-spec.js';
import { grant, type Metadata, RECORD_RULES, rule } from './rbac.js';

/** These leave the render with the last kept Secret, which is just when they are needed. So they are kept too, and the Jobs delete them. */
export function cleanupOf(pkg: Package, ofAccount: Metadata, ofCronJob: Metadata) {
  const { name, namespace } = ofAccount;
  const kept = (metadata: Metadata) => ({
    ...metadata,
    annotations: { ...metadata.annotations, ...neverPrune({}), [MARK.keptFor]: pkg.intent.name },
  });
  const rules = [
    { ...rule('', ['configmaps'], ['get']), resourceNames: [partName(pkg.intent.name, 'intent')] },
    rule('', ['events'], ['create']),
    rule('', ['pods'], ['list']),
    rule('apps', ['deployments'], ['list']),
    { ...rule('batch', ['cronjobs'], ['delete']), resourceNames: [name] },
    ...RECORD_RULES,
  ];
  const minute = Number.parseInt(shortHash(`${namespace}/${name}`, 4), 16) % 60;
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: kept(ofAccount) },
    ...grant([name], kept(ofAccount), rules),
    cronJobOf(kept(ofCronJob), `${minute} * * * *`, cleanupPod(pkg, name), 10 * MINUTE),
  ];
}
