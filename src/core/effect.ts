import type { KindTypes } from './kind-types.js';
import type { ReportItemOf } from './report.js';

/** Something that a diff shows will happen. It has no `reason` where it sums up several decisions. */
export interface EffectOf<T extends KindTypes> extends Omit<ReportItemOf<T>, 'reason'> {
  readonly reason?: ReportItemOf<T>['reason'] | undefined;
  /** Caused by this change, or due at BASE too. */
  readonly cause: 'change' | 'due';
  readonly irreversible: boolean;
  /** Set on what a reviewer must not miss: a short sentence for the diff's first lines, which names its subject. */
  readonly headline?: string | undefined;
}

export function summaryEffect(cause: EffectOf<KindTypes>['cause'], message: string) {
  return { cause, irreversible: false, verdict: 'change', level: 'info', message } as const;
}
