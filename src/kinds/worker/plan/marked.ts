import { addressOf } from '../../../core/context.js';
import { itemsIn } from '../../../core/facts.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { Marked, MarkFinder } from '../../../core/marked.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import { decodeTenure } from '../../../core/tenure.js';
import type { DeploymentRef } from '../deployment/facts.js';
import { EMERGENCY } from '../deployment/manager.js';
import { orphanRuleFor } from '../deployment/subjects.js';
import { holdingsOf } from '../deployment/tenancy.js';
import type { Context, WorkerTypes } from '../types.js';

export const marks: MarkFinder<WorkerTypes> = {
  homeOf: ({ connection, temporalNamespace }) => ({ connection, namespace: temporalNamespace }),
  markedIn(context, { connection, namespace }, isWanted) {
    if (connection === undefined) return [];
    const { intent, ledger } = context;
    const server = addressOf(intent, connection);
    return itemsIn(context.look({ type: 'deployments', connection, namespace })).flatMap((deployment) => {
      const key = ledgerKey(server, namespace, deployment);
      const entry = ledger.workers[key];
      const isLookedAfter = entry
        ? !entry.newcomer && !entry.follower && !entry.unrouted
        : orphanRuleFor(intent, server, { temporalNamespace: namespace, deploymentName: deployment });
      if (isLookedAfter || !isWanted(key)) return [];
      const mark = catchMissingFact(
        () => markOf(context, { connection, namespace, deployment }),
        () => undefined,
      );
      const label = `Worker Deployment ${deployment} in ${namespace}`;
      return mark ? { key, label, ...mark, isFollowed: entry?.follower === true } : [];
    });
  },
};

function markOf(context: Context, ref: DeploymentRef): Pick<Marked, 'tenure' | 'isToGo'> | undefined {
  const { identity } = context.intent;
  const fact = context.look({ type: 'deployment', ...ref });
  if (fact.state !== 'known') return undefined;
  const { manager } = fact.value;
  // Whoever manages it now looks after it.
  if (manager && manager !== identity && !manager.startsWith(EMERGENCY)) return undefined;
  // Every version is asked only under our manager identity, since without it this is most likely another team's.
  const notes = holdingsOf({ context, ref, deployment: fact.value, origin: manager === identity ? 'removed' : 'git' });
  const note = notes.find((one) => one.identity === identity && one.epoch === notes[0]?.epoch);
  const tenure = decodeTenure(note?.tenure);
  return tenure.holder || manager === identity ? { tenure, isToGo: !note?.retain } : undefined;
}
