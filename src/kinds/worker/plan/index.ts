import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import type { Outcome } from '../deployment/outcome.js';
import { serverWarnings } from '../deployment/server-warnings.js';
import { routes, type Subject } from '../deployment/subjects.js';
import { migrationAlone } from '../pods/migration.js';
import { rolloutUnreadable } from '../rollout/index.js';
import { activityOf } from '../scan/activity.js';
import type { Context, SubjectPlan } from '../types.js';
import { planInGit } from './in-git.js';
import { planOutOfGit } from './out-of-git.js';

export function planWorker(context: Context, subject: Subject): SubjectPlan {
  const { command } = context;
  const { id, origin, server, worker } = subject;
  const { key, temporalNamespace, deploymentName, sunset } = worker;
  const unreadItem = command || routes(worker) ? rolloutUnreadable : unreadable;
  const {
    items,
    edits = [],
    summary,
    needsRoom,
  } = catchMissingFact<Outcome>(
    () => (origin === 'git' ? planInGit(context, subject) : planOutOfGit(context, subject)),
    (message) => ({ items: [unreadItem(message), ...migrationAlone(context, subject)] }),
  );
  const cap = origin === 'git' ? { maxVersions: sunset.maxVersions, headroom: sunset.headroom } : undefined;
  const scanned = context.intent.isScan && { activity: activityOf(context, subject) };
  const identity = { key, server, temporalNamespace, deploymentName, origin, target: worker.buildId, cap, ...scanned };
  const warnings = command ? [] : serverWarnings(context, subject);
  return { type: 'worker', id, items: [...items, ...warnings], edits, needsRoom, summary: { ...identity, ...summary } };
}
