import { transformPackage } from '../../src/manifests/package/render.js';
import type { KrmFunction } from '../run.js';

export const emitHooks: KrmFunction = (pkg) => ({ items: transformPackage(pkg, ['hooks']) });
