import type { Reason } from './reason.js';

export const NAMESPACE_REASONS = {} satisfies Record<string, Reason>;
