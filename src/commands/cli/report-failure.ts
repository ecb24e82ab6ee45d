import { openCluster } from '../../clients/kubernetes/index.js';
import type { SyncRef } from '../../clients/kubernetes/kinds.js';
import type { Phase } from '../../core/plan.js';
import { messageOf } from '../../core/problem.js';
import { toReport } from '../../engine/plan/outcome.js';
import { digestOf } from '../../stored/intent.js';

/** For a Job that cannot run its pass at all: makes the package Degraded, with the error. Says whether that was stored. */
export async function reportFailure(sync: SyncRef, phase: Phase, error: unknown): Promise<boolean> {
  try {
    const cluster = await openCluster(sync, { env: process.env });
    const stored = await cluster.readIntent();
    if (!stored) return false;
    const plan = { subjects: [], notes: [{ reason: 'not-started', message: messageOf(error) } as const] };
    const report = toReport({ ...sync, dryRun: false }, plan, { phase, now: Date.now(), connections: [], actions: [] });
    await cluster.reviseStatus(() => ({ ...report, digest: digestOf(stored.text) }));
    return true;
  } catch {
    return false;
  }
}
