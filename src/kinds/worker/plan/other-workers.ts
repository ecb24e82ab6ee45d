import type { Scope } from '../../../core/facts.js';
import { anyRecent } from '../deployment/clock.js';
import type { DeploymentRef } from '../deployment/facts.js';
import { type Context, type Item, type Proof, showsIdle } from '../types.js';

/** The proof that no other package's workers poll a namespace, which its delete rests on. */
export function noOtherWorkers(context: Context, scope: Scope, has: (what: string) => Item): Proof {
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
function noRecentPollers(context: Context, ref: DeploymentRef, has: (what: string) => Item): Proof {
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
