import type { Scope } from '../../../core/facts.js';
export interface DeploymentRef extends Scope {
  readonly deployment: string;
}

export interface VersionRef extends DeploymentRef {
  readonly buildId: string;
}

export type VersionStatus = 'Current' | 'Ramping' | 'Draining' | 'Drained' | 'Inactive' | 'Created' | 'Unknown';
