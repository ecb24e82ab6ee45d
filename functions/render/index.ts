import { advisoryPlan } from '../../src/commands/shared/live-plan.js';
import { transformPackage } from '../../src/manifests/package/render.js';
import type { KrmFunction } from '../function.js';

export const render: KrmFunction = async (pkg, options) => ({
  items: transformPackage(pkg, ['workers', 'hooks']),
  ...(await advisoryPlan(pkg.intent, options)),
});
