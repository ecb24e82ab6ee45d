import { about, type Reason } from '../../core/reason.js';

const warning = { level: 'warning' } as const;
const settling = { awaits: 'settling' } as const;

export const NAMESPACE_REASONS = {
  ...about('setup', {
    'namespace-in-sync': ['keep', 'The namespace is as Git declares it.'],
    'namespace-operator': ['keep', 'An operator manages the namespace, so it is only previewed.'],
    'namespace-create': ['change', 'The namespace is declared and missing, so it is created.'],
    'namespace-adopt': ['change', 'The namespace is declared and exists, so this package marks itself as its owner.'],
    'namespace-update': ['change', 'A declared field differs from the server’s.'],
    'namespace-settling': ['wait', 'The namespace is not usable yet, or is being changed.', undefined, settling],
    'namespace-shared': [
      'keep',
      'Another package has adopted the namespace since, so this one neither changes nor deletes it.',
      'Declare it in one package only.',
      warning,
    ],
    'namespace-borrowed': [
      'keep',
      'The namespace had another package’s owner mark. This package never deletes it, and only adds to its settings.',
      'Correct the name if it is a mistake. To own the namespace, annotate it with `take-over-from`.',
      warning,
    ],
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
    'namespace-unreadable': [
      'fail',
      'The namespace could not be read.',
      'Fix the error that the message quotes. The next sweep tries again.',
      { unread: true },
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
    'namespace-deleting': [
      'wait',
      'Temporal Cloud is deleting the namespace, or must finish another change to it first.',
      undefined,
      { ...settling, irreversible: true },
    ],
    'namespace-return': ['change', 'A borrowed namespace left Git, so it gets its owner’s mark back.'],
    'namespace-missing': [
      'wait',
      'The server does not show the namespace, and this package did not delete it. It counts as gone if it is still missing two minutes later.',
    ],
    'namespace-gone': ['keep', 'The namespace does not exist, so this package stops tracking it.'],
    'namespace-retained': [
      'keep',
      'The namespace left Git and stays in Temporal, usually because its deletion policy is `retain`.',
      undefined,
      { leftBehind: true },
    ],
    'namespace-not-ours': [
      'keep',
      'The namespace of that name is not the one that this package managed, or now belongs to another package, so it is left alone.',
    ],
    'namespace-absent-refused': [
      'keep',
      'The namespace is marked `absent`, but is not deleted, because it has another `id` or belongs to another package.',
      'Correct the `id`, or remove it through the package that owns it.',
      warning,
    ],
    'namespace-delay': [
      'wait',
      'The namespace left Git, and is deleted once `deleteAfter` has passed and nothing blocks the delete.',
      undefined,
      { irreversible: true, statesLoss: true },
    ],
    'namespace-deferred': [
      'wait',
      'The namespace is not removed yet, because this is the `prepare` hook, or a run for a commit other than the one in the cluster.',
      'Let the sync finish.',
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
    'namespace-too-many': [
      'fail',
      'More than `maxDeletes` namespaces are due to be deleted at once, so none is deleted.',
      'Restore the manifests, or raise `namespaces.maxDeletes`.',
    ],
    'namespace-connection-gone': [
      'fail',
      'The namespace cannot be deleted, because the connection to its server left Git too.',
      'Declare a connection with that `hostPort` until it is deleted.',
    ],
    'namespace-delete-failed': [
      'fail',
      'Temporal Cloud accepted the delete, which then failed. The message quotes its error.',
      'Fix the error that the message quotes. The Jobs try again after a minute.',
    ],
    'namespace-removal-unreadable': [
      'fail',
      'The namespace is due to be removed, but could not be read, so this package goes on tracking it.',
      'Fix the error that the message quotes. The next sweep tries again.',
      { unread: true },
    ],
  }),
} satisfies Record<string, Reason>;

export function namespaceReason({ reason = '' }: { readonly reason?: string | undefined }): Reason | undefined {
  return (NAMESPACE_REASONS as Partial<Record<string, Reason>>)[reason];
}
