import type { Problem } from '../src/core/problem.js';
import type { Package, Report } from '../src/kinds/index.js';
import type { Resource } from '../src/manifests/krm/index.js';
/** From flags, or from a ConfigMap as the function's config. */
export interface FunctionOptions {
  readonly namespace?: string | undefined;
  readonly profile?: string | undefined;
  readonly offline?: boolean | undefined;
}

export interface Outcome {
  /** Unset: the items are left as they came. */
  readonly items?: readonly Resource[] | undefined;
  readonly report?: Report | undefined;
  readonly warnings?: readonly Problem[] | undefined;
  readonly failed?: boolean | undefined;
}

export type KrmFunction = (pkg: Package, options: FunctionOptions) => Outcome | Promise<Outcome>;
