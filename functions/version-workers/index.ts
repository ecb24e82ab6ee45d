import { transformPackage } from '../../src/manifests/package/render.js';
import type { KrmFunction } from '../run.js';

export const versionWorkers: KrmFunction = (pkg) => ({ items: transformPackage(pkg, ['workers']) });
