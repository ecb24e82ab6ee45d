import { transformPackage } from '../../src/render/index.js';
import type { KrmFunction } from '../run.js';

export const emitHooks: KrmFunction = (pkg) => ({ items: transformPackage(pkg, ['hooks']) });
