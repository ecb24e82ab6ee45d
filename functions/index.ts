import type { KrmFunction } from './function.js';

interface Entry {
  readonly description: string;
  /** Whether it reads Temporal, and so takes `profile` and `offline`. */
  readonly dials: boolean;
  load(): Promise<KrmFunction>;
}

/** Every KRM function, by the name that its command and the `function` key of a config give it. */
export const FUNCTIONS = {
  'version-workers': {
    description: 'give each worker a Deployment for its version; never contacts Temporal',
    dials: false,
    load: async () => (await import('./version-workers/index.js')).versionWorkers,
  },
  'emit-hooks': {
    description: 'add the Jobs that route and prune; never contacts Temporal',
    dials: false,
    load: async () => (await import('./emit-hooks/index.js')).emitHooks,
  },
  'check-plan': {
    description: 'show the live plan as results, and fail on what would fail the sync',
    dials: true,
    load: async () => (await import('./check-plan/index.js')).checkPlan,
  },
  render: {
    description: 'all three in one, but the plan only warns',
    dials: true,
    load: async () => (await import('./render/index.js')).render,
  },
} as const satisfies Record<string, Entry>;

export type FunctionName = keyof typeof FUNCTIONS;

export const FUNCTION_NAMES = Object.keys(FUNCTIONS) as FunctionName[];

/** What runs when neither a command nor the config names a function. */
export const DEFAULT_FUNCTION: FunctionName = 'render';
