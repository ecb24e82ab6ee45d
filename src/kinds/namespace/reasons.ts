import { about, type Reason } from '../../core/reason.js';
import { ownedReasons } from '../owned/reasons.js';

const warning = { level: 'warning' } as const;

export const NAMESPACE_REASONS = {
  ...ownedReasons('namespace', 'namespace', 'namespaces.maxDeletes', 'setup'),
  ...about('setup', {
    'namespace-operator': ['keep', 'An operator manages the namespace, so it is only previewed.'],
    'namespace-protected': [
      'keep',
      'Git turns delete protection off, and Cloud has it on. It is never turned off from Git.',
      'Turn it off in Temporal Cloud.',
      warning,
    ],
    'namespace-degraded': [
      'keep',
      'The namespace is deprecated, or a change to it failed, or its state is unrecognised.',
      'Look at it on the server. In Cloud, ask Temporal’s support.',
      warning,
    ],
    'namespace-unusable': [
      'fail',
      'The namespace exists in a state in which workers cannot use it.',
      'Look at it on the server. In Cloud, ask Temporal’s support.',
      { harmsWork: true },
    ],
    'namespace-conflict': [
      'fail',
      'A search attribute exists with another type, and cannot be retyped.',
      'Declare the type that it has, or use another name.',
    ],
    'namespace-change-failed': [
      'fail',
      'Temporal Cloud accepted a change, which then failed. The message quotes its error.',
      'Fix the error that the message quotes. The Jobs try again after a minute.',
    ],
  }),
  ...about('removal', {
    'namespace-delete': [
      'delete',
      'The namespace left Git with the policy `delete`, or is marked `absent`.',
      undefined,
      { statesLoss: true },
    ],
    'namespace-may-delete': [
      'delete',
      'The change takes the namespace out of Git, and its policy may be `delete`.',
      undefined,
      { statesLoss: true },
    ],
    'namespace-absent-refused': [
      'keep',
      'The namespace is marked `absent`, but is not deleted, because it has another `id` or belongs to another package.',
      'Correct the `id`, or remove it through the package that owns it.',
      warning,
    ],
    'namespace-busy': [
      'wait',
      'The namespace is not deleted, because it has running workflows, running standalone activities, schedules or another package’s workers, or those could not be read.',
      'End them, or declare it again with `delete-running-workflows`.',
      { ...warning, irreversible: true, statesLoss: true },
    ],
    'namespace-blocked': [
      'wait',
      'Schedules in it, or Nexus endpoints that target it, block its delete, and this package will not delete them.',
      'Delete the ones that the message names, or point the endpoints at another namespace.',
      warning,
    ],
    'namespace-emptying': [
      'wait',
      'This package deletes its own Schedules and Nexus endpoints before their namespace.',
    ],
    'namespace-in-use': [
      'wait',
      'The namespace is not deleted, because something in Git still uses it, a worker that left Git within `scaledownDelay` still serves in it, or a controller’s resource that used it has not gone yet.',
      'Remove that too, or declare the namespace again. A resource goes once its worker is retired.',
      warning,
    ],
    'namespace-state-unknown': [
      'wait',
      'The namespace is not deleted, because this release does not recognise its state.',
      'Look at it on the server.',
      warning,
    ],
    'namespace-delete-failed': [
      'fail',
      'Temporal Cloud accepted the delete, which then failed. The message quotes its error.',
      'Fix the error that the message quotes. The Jobs try again after a minute.',
    ],
  }),
} satisfies Record<string, Reason>;

export function namespaceReason({ reason = '' }: { readonly reason?: string | undefined }): Reason | undefined {
  return (NAMESPACE_REASONS as Partial<Record<string, Reason>>)[reason];
}
