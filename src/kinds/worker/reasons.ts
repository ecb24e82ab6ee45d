import { PASS_REASONS } from '../../core/pass-reasons.js';
import { ANALYSIS_REASONS } from './analysis/reasons.js';
import type { WorkerReason } from './deployment/about.js';
import { DEPLOYMENT_REASONS } from './deployment/reasons.js';
import { MOVE_REASONS } from './moves/reasons.js';
import { POD_REASONS } from './pods/reasons.js';
import { RESTORED_REASONS } from './restored/reasons.js';
import { RETIREMENT_REASONS } from './retirement/reasons.js';
import { ROLLOUT_REASONS } from './rollout/reasons.js';
import { VERSION_REASONS } from './versions/reasons.js';

export const WORKER_REASONS = {
  ...DEPLOYMENT_REASONS,
  ...VERSION_REASONS,
  ...ROLLOUT_REASONS,
  ...ANALYSIS_REASONS,
  ...MOVE_REASONS,
  ...RESTORED_REASONS,
  ...RETIREMENT_REASONS,
  ...POD_REASONS,
  'clock-skew': PASS_REASONS['clock-skew'],
} satisfies Record<string, WorkerReason>;

export function workerReason({ reason = '' }: { readonly reason?: string | undefined }): WorkerReason | undefined {
  return (WORKER_REASONS as Partial<Record<string, WorkerReason>>)[reason];
}
