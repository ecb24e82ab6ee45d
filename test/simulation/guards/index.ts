import { OWNERSHIP_GUARDS } from './ownership.js';
import { ROLLOUT_GUARDS } from './rollouts.js';
import { TRIAL_GUARDS } from './trials.js';
import { VERSION_GUARDS } from './versions.js';

export const GUARDS = [...VERSION_GUARDS, ...ROLLOUT_GUARDS, ...TRIAL_GUARDS, ...OWNERSHIP_GUARDS];
