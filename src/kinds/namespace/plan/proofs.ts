import type { Context } from '../../../core/context.js';
import type { DeploymentRef, Scope } from '../../../core/facts.js';
import type { Item } from '../../../core/item.js';
import { checkProof, type Evidence, type Proof, showsIdle } from '../../../core/proof.js';
import { anyRecent } from '../../../core/server-time.js';
import { count } from '../../../core/words.js';
import type { NamespaceEntry } from '../entry.js';
import { describeWork } from '../words.js';
import { connectionOf, type Live } from './lookup.js';

// The reads that the delete of a namespace rests on.

function busy(name: string, why: string): Item {
  return { reason: 'namespace-busy', message: `Namespace ${name} is not deleted ${why}` };
}

/**
 * Nothing runs in it, no other package's workers poll it, and it has no Schedules but the `idled` ones that leave with it.
 * Empty if that is waived, or if no connection leads to it.
 */
export function idleNamespace(context: Context, entry: NamespaceEntry, live: Live, idled: number): Proof {
  const connection = connectionOf(context, entry);
  if (entry.deleteRunningWorkflows || connection === undefined) return [];
  const scope = { connection, namespace: live.fullName };
  const has = (what: string) => busy(entry.name, `while it has ${what}.`);
  const noWork = [
    showsIdle({ type: 'namespace-work', ...scope }, 'its running workflows', (work) =>
      work.runningWorkflows > 0 || work.schedules > idled ? has(describeWork(work)) : undefined,
    ),
    showsIdle({ type: 'namespace-activities', ...scope }, 'its standalone activities', (running) =>
      running > 0 ? has(count(running, 'running standalone activity').replace(/ys$/, 'ies')) : undefined,
    ),
  ];
  return checkProof(noWork, context.look, context.now) ? noWork : [...noWork, ...noOtherWorkers(context, scope, has)];
}

function noOtherWorkers(context: Context, scope: Scope, has: (what: string) => Item): Proof {
  const workers = [
    ...context.intent.workers,
    ...Object.values(context.ledger.workers).filter((one) => !one.orphanSince),
  ];
  const ours = workers.filter((one) => one.temporalNamespace === scope.namespace && !one.follower);
  const list = { type: 'deployments', ...scope } as const;
  const listed = context.look(list);
  const others = (listed.state === 'known' ? listed.value : []).filter(
    (name) => !ours.some((one) => one.deploymentName === name),
  );
  const unpolled = others.flatMap((deployment) => noRecentPollers(context, { ...scope, deployment }, has));
  return [showsIdle(list, 'its Worker Deployments'), ...unpolled];
}

/** Each read leads to the next: the deployment to its versions, and a version to its queues. */
function noRecentPollers(context: Context, ref: DeploymentRef, has: (what: string) => Item): Evidence[] {
  const { connection, namespace, deployment } = ref;
  const described = context.look({ type: 'deployment', ...ref });
  const { versions = [], current = [] } = described.state === 'known' ? described.value : {};
  const builds = new Set([current, versions.map(({ buildId }) => buildId)].flat());
  const evidence = [...builds].flatMap((buildId) => {
    const read = { type: 'version', ...ref, buildId } as const;
    const version = context.look(read);
    const queues = (version.state === 'known' ? version.value : []).map(({ queue, queueType }) =>
      showsIdle({ type: 'queue', connection, namespace, queue, queueType }, `task queue ${queue}`, ({ pollers }) => {
        const theirs = pollers.filter(({ build }) => build?.deployment === deployment);
        return anyRecent({ context, ref }, theirs)
          ? has(`workers of ${deployment}, which is not this package’s`)
          : undefined;
      }),
    );
    return [...queues, showsIdle(read, `version ${buildId} of ${deployment}`)];
  });
  return [showsIdle({ type: 'deployment', ...ref }, `Worker Deployment ${deployment}`), ...evidence];
}

/** Whatever cannot be read or found makes the namespace busy. That is a wait, and no failure. */
export function whyBusy({ look, now }: Context, { name }: NamespaceEntry, proof: Proof): Item | undefined {
  const doubt = proof.length > 0 ? checkProof(proof, look, now) : undefined;
  if (doubt?.kind === 'unreadable')
    return busy(name, `until ${doubt.what} can be counted: ${doubt.error ?? 'not read yet'}`);
  return doubt?.kind === 'missing' ? busy(name, `yet. ${doubt.item.message}`) : doubt?.item;
}
