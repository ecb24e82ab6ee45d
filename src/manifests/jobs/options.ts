import { partName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { valueAt } from '../krm/index.js';
import { type JobOptions, jobsSchema } from '../sync/jobs-schema.js';
import { respelt } from '../sync/respell.js';

/** `spec.jobs`, which was checked when the package was read, and the name of the account that the Jobs run as. */
export function jobOptions({ sync, intent, find }: Package): JobOptions & { readonly account: string } {
  const options = jobsSchema.parse(respelt(jobsSchema, valueAt(sync.value, ['spec', 'jobs']) ?? {}));
  const given = options.serviceAccountName;
  // kustomize may have renamed the account, and does not know that the subject of our RoleBinding must follow.
  return { ...options, account: find('ServiceAccount', given)?.name ?? given ?? partName(intent.name, 'jobs') };
}
