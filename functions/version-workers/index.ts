import { transformPackage } from '../../src/render/index.js';
import type { KrmFunction } from '../run.js';

export const versionWorkers: KrmFunction = (pkg) => ({ items: transformPackage(pkg, ['workers']) });
