import { addressOf } from '../../../core/context.js';
import { itemsIn } from '../../../core/facts.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { Marked, MarkFinder } from '../../../core/marked.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import { decodeTenure } from '../../../core/tenure.js';
import type { DeploymentRef } from '../deployment/facts.js';
import { EMERGENCY } from '../deployment/manager.js';
import { anchorOf, formerAnchors, ofKind, requireNotes } from '../deployment/notes.js';
import { orphanRuleFor } from '../deployment/subjects.js';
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
  const { manager, versions } = fact.value;
  // Whoever manages it now looks after it.
  if (manager && manager !== identity && !manager.startsWith(EMERGENCY)) return undefined;
  const place = { context, ref, deployment: fact.value };
  const holdingsOn = (buildIds: readonly string[]) =>
    ofKind(requireNotes(place, buildIds), 'holding').sort((a, b) => b.epoch - a.epoch);
  const anchor = anchorOf(place);
  const onAnchor = holdingsOn(anchor === undefined ? [] : [anchor]);
  // Nobody carries the note to Current while a worker is retired, and it may have gone with its version.
  const others = manager === identity ? versions.map(({ buildId }) => buildId) : formerAnchors(place);
  const notes = onAnchor.length > 0 ? onAnchor : holdingsOn(others);
  const note = notes.find((one) => one.identity === identity && one.epoch === notes[0]?.epoch);
  const tenure = decodeTenure(note?.tenure);
  return tenure.holder || manager === identity ? { tenure, isToGo: !note?.retain } : undefined;
}
