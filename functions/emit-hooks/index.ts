import { transformPackage } from '../../src/manifests/package/render.js';
import type { KrmFunction } from '../function.js';

export const emitHooks: KrmFunction = (pkg) => ({ items: transformPackage(pkg, ['hooks']) });
