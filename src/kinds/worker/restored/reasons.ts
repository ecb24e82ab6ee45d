import { about } from '../deployment/about.js';

export const RESTORED_REASONS = {
  ...about('cleanup', {
    'restored-unused': [
      'keep',
      'No work needs the version, but it is not deleted while its `TemporalWorkerVersion` is in Git.',
      'Remove that manifest from Git. The usual cleanup then follows.',
      { level: 'warning' },
    ],
    'restored-size': [
      'change',
      'The version is scaled to the `replicas` in its `TemporalWorkerVersion`, or held at its size while that is first applied.',
    ],
  }),
};
