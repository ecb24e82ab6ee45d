import { checkPlan } from './check-plan/index.js';
import { emitHooks } from './emit-hooks/index.js';
import type { KrmFunction } from './function.js';
import { render } from './render/index.js';
import { versionWorkers } from './version-workers/index.js';

interface Entry {
  readonly description: string;
  /** Whether it reads Temporal, and so takes `profile` and `offline`. */
  readonly dials: boolean;
  readonly run: KrmFunction;
}

/** Every KRM function, by the name that its command and the `function` key of a config give it. */
export const FUNCTIONS = {
  'version-workers': {
    description: 'give each worker a Deployment for its version; never contacts Temporal',
    dials: false,
    run: versionWorkers,
  },
  'emit-hooks': {
    description: 'add the Jobs that route and prune; never contacts Temporal',
    dials: false,
    run: emitHooks,
  },
  'check-plan': {
    description: 'show the live plan as results, and fail on what would fail the sync',
    dials: true,
    run: checkPlan,
  },
  render: {
    description: 'all three in one, but the plan only warns',
    dials: true,
    run: render,
  },
} as const satisfies Record<string, Entry>;

export type FunctionName = keyof typeof FUNCTIONS;

export const FUNCTION_NAMES = Object.keys(FUNCTIONS) as FunctionName[];

/** What runs when neither a command nor the config names a function. */
export const DEFAULT_FUNCTION: FunctionName = 'render';
