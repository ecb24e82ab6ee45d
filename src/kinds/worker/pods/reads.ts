import type { ReadRules } from '../../../core/kind.js';
import { ONCE, ONCE_FOR_ALL } from '../deployment/facts.js';
import type { Read, WorkerTypes } from '../types.js';
import type { ClusterReads } from './facts.js';

const CLUSTER_READS: Readonly<Record<keyof ClusterReads, ReadRules<WorkerTypes>>> = {
  copies: { leading: true },
  resource: { leading: true },
  replicas: {},
  'pod-trouble': ONCE,
  crashes: ONCE,
  claims: { shared: true },
};
/** The list of all the package's copies is too large to repeat. A row that writes asks for its own. */
const ALL_COPIES: ReadRules<WorkerTypes> = { ...ONCE_FOR_ALL, leading: true };

export function rulesInCluster(read: Read): ReadRules<WorkerTypes> {
  if (read.type === 'copies' && read.deploymentName === undefined) return ALL_COPIES;
  return CLUSTER_READS[read.type as keyof ClusterReads];
}
