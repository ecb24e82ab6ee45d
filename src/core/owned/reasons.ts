import { about, type Reason } from '../reason.js';

function reasonsFor(noun: string, limitField: string) {
  const warning = { level: 'warning' } as const;
  const unread = { unread: true } as const;
  const takeOver = 'Correct the name if it is a mistake. To own it, annotate it with `take-over-from`.';
  return {
    ...about('rollout', {
      'in-sync': ['keep', `The ${noun} is as Git declares it.`],
      create: ['change', `The ${noun} is declared and missing, so it is created.`],
      adopt: ['change', `The ${noun} is declared and already exists, so it gets this package’s owner mark.`],
      update: ['change', `The ${noun} differs from Git, because Git changed or because someone edited it.`],
      waiting: [
        'wait',
        `The ${noun} is not created or changed yet, because its namespace or its worker is not ready for its work.`,
        'See the worker’s own items. It follows as soon as the build in Git is Current.',
      ],
      settling: [
        'wait',
        `The server needs a moment before the ${noun} can be written.`,
        undefined,
        { awaits: 'settling' },
      ],
      borrowed: [
        'keep',
        `The ${noun} has another package’s owner mark, so this package never changes or deletes it.`,
        takeOver,
        warning,
      ],
      taken: ['fail', `The name belongs to someone else’s ${noun}, which is not as Git declares it.`, takeOver],
      'unknown-namespace': [
        'fail',
        `The ${noun} names a Temporal namespace that does not exist, and that the package does not declare.`,
        'Correct `temporalNamespace`, or declare the namespace.',
      ],
      unreadable: ['fail', `The ${noun} could not be read.`, 'See the error in the message.', unread],
    }),
    ...about('removal', {
      delete: ['delete', `The ${noun} left Git with the policy \`delete\`.`],
      deferred: [
        'wait',
        `The ${noun} left Git, but this Job is \`prepare\`, or comes from another commit than the cluster has.`,
        'Let the sync finish.',
      ],
      moving: [
        'wait',
        `Git declares a ${noun} of this name at another address, which may be the same server. This one stays until that one is seen.`,
      ],
      missing: [
        'wait',
        `The server does not show the ${noun}, and we did not delete it. It is gone after two readings two minutes apart.`,
      ],
      gone: ['keep', `The ${noun} no longer exists, so it is forgotten.`],
      retained: ['keep', `The ${noun} left Git with the policy \`retain\`.`, undefined, { leftBehind: true }],
      'not-ours': [
        'keep',
        `The ${noun} of that name is not the one that this package had, or is now someone else’s, so it is left alone.`,
        undefined,
        { leftBehind: true },
      ],
      'too-many': [
        'fail',
        `More ${noun}s are to be deleted at once than \`${limitField}\` allows, so none is.`,
        `Restore the manifests, or raise \`${limitField}\`.`,
      ],
      'connection-gone': [
        'fail',
        `The ${noun} left Git together with its connection.`,
        'Declare a connection with that `hostPort` until it is deleted.',
      ],
      'removal-unreadable': [
        'fail',
        `The ${noun} is to be deleted, but could not be read. Every sweep tries again.`,
        'See the error in the message.',
        unread,
      ],
    }),
  };
}

export type OwnedReason = keyof ReturnType<typeof reasonsFor>;

/** The reasons that `planOwned` gives, with a kind's type before each code, as in `schedule-create`. */
export function ownedReasons<Type extends string>(type: Type, noun: string, limitField: string) {
  const entries = Object.entries(reasonsFor(noun, limitField)).map(([code, reason]) => [`${type}-${code}`, reason]);
  return Object.fromEntries(entries) as Record<`${Type}-${OwnedReason}`, Reason>;
}
