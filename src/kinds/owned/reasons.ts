import { about, type Concern, type Reason } from '../../core/reason.js';

const warning = { level: 'warning' } as const;
const unread = { unread: true } as const;
const settling = { awaits: 'settling' } as const;
const healthy = { health: 'Healthy' } as const;
const doomed = { irreversible: true } as const;

function reasonsFor(noun: string, limitField: string, concern: Concern) {
  const takeOver = 'Correct the name if it is a mistake. To own it, annotate it with `take-over-from`.';
  const restore = `Restore the manifests, or raise \`${limitField}\`.`;
  const retry = 'Fix the error that the message quotes. The next sweep tries again.';
  return {
    ...about(concern, {
      'in-sync': ['keep', `The ${noun} is as Git declares it.`],
      create: ['change', `The ${noun} is declared and missing, so it is created.`],
      'create-refused': [
        'fail',
        `The ${noun} is not created while \`${limitField}\` refuses the deletes of others, because it may be one of them under a new name.`,
        restore,
      ],
      adopt: ['change', `The ${noun} is declared and already exists, so it gets this package’s owner mark.`],
      mark: ['change', `The marks that this package keeps on the ${noun} are brought up to date.`, undefined, healthy],
      update: ['change', `The ${noun} differs from Git, because Git changed or because someone edited it.`],
      settling: ['wait', `The server needs a moment before the ${noun} can be used or written.`, undefined, settling],
      claim: [
        'change',
        `Another installation of this package holds the ${noun}, so this one leaves a claim for it to answer.`,
        undefined,
        healthy,
      ],
      claimed: [
        'wait',
        `A change to the ${noun} waits until the installation that held it has missed three sweeps.`,
        'If that installation is gone, wait, or annotate it with `take-over-from` and this package’s identity.',
      ],
      contested: [
        'keep',
        `Two live installations declare the ${noun} under one identity. Only the one that had it first changes it.`,
        'Give each its own `spec.identity`, and declare it in only one.',
        { ...warning, health: 'Degraded' },
      ],
      borrowed: [
        'keep',
        `The ${noun} has another package’s owner mark. This package changes nothing in it, and only holds back the owner’s delete.`,
        takeOver,
        warning,
      ],
      shared: [
        'keep',
        `Another package has taken the ${noun} over, so this one neither changes nor deletes it.`,
        'Declare it in one package only.',
        warning,
      ],
      taken: ['fail', `The name belongs to someone else’s ${noun}, which is not as Git declares it.`, takeOver],
      unreadable: ['fail', `The ${noun} could not be read.`, retry, unread],
    }),
    ...about('removal', {
      delete: ['delete', `The ${noun} left Git with the policy \`delete\`.`],
      deleting: [
        'wait',
        `Temporal Cloud is deleting the ${noun}, or must finish another change to it first.`,
        undefined,
        { ...settling, ...doomed },
      ],
      deferred: [
        'wait',
        `The ${noun} left Git, but this Job is \`prepare\`, or comes from another commit than the cluster has.`,
        'Let the sync finish.',
      ],
      leaving: ['change', `The ${noun} left Git and its delete waits, so the time is recorded in its marks.`],
      delay: [
        'wait',
        `The ${noun} left Git, and is deleted at the time given unless Git declares it again.`,
        undefined,
        doomed,
      ],
      replacing: [
        'wait',
        `The ${noun} left Git, but stays while another ${noun} of this package is still to be created, because that may be its replacement.`,
        'See the items of the one that the message names.',
        doomed,
      ],
      lent: [
        'wait',
        `The ${noun} left Git, but is not deleted while another package or installation declares it.`,
        'Have the other one take it over, or take it out of that one too.',
        { ...warning, ...doomed },
      ],
      missing: [
        'wait',
        `The server does not show the ${noun}, and we did not delete it. It is gone after two readings two minutes apart.`,
      ],
      gone: ['keep', `The ${noun} does not exist, so it is forgotten.`],
      return: [
        'change',
        `The ${noun} left Git and stays in Temporal, so its marks now say that this package has let it go.`,
      ],
      retained: [
        'keep',
        `The ${noun} left Git and stays in Temporal, usually because its policy is \`retain\`.`,
        undefined,
        { leftBehind: true },
      ],
      'not-ours': [
        'keep',
        `The ${noun} of that name is not the one that this package had, or is now someone else’s, so it is left alone.`,
        undefined,
        { leftBehind: true },
      ],
      'too-many': [
        'fail',
        `More ${noun}s are to be deleted at once than \`${limitField}\` allows, so none is.`,
        restore,
      ],
      'connection-gone': [
        'fail',
        `The ${noun} left Git together with its connection.`,
        'Declare a connection with that `hostPort` until it is deleted.',
      ],
      'removal-unreadable': ['fail', `The ${noun} is to be deleted, but could not be read.`, retry, unread],
    }),
  };
}

/** Only a namespace can be marked `absent`, and only what sends work has the last two. */
export type OwnedReason = keyof ReturnType<typeof reasonsFor> | 'absent-refused' | 'waiting' | 'unknown-namespace';

function prefixed<Type extends string, Code extends string>(type: Type, reasons: Record<Code, Reason>) {
  const entries = Object.entries(reasons).map(([code, reason]) => [`${type}-${code}`, reason]);
  return Object.fromEntries(entries) as Record<`${Type}-${Code}`, Reason>;
}

/** The reasons that `planOwned` gives, with a kind's type before each code, as in `schedule-create`. */
export function ownedReasons<Type extends string>(type: Type, noun: string, limitField: string, concern: Concern) {
  return prefixed(type, reasonsFor(noun, limitField, concern));
}

/** The same, for a kind that sends work to a task queue. */
export function senderReasons<Type extends string>(type: Type, noun: string, limitField: string) {
  const own = about('deploy', {
    waiting: [
      'wait',
      `The ${noun} is not created or changed yet, because its namespace or its worker is not ready for its work.`,
      'See the worker’s own items. It follows as soon as the build in Git is Current.',
    ],
    'unknown-namespace': [
      'fail',
      `The ${noun} names a Temporal namespace that does not exist, and that the package does not declare.`,
      'Correct `temporalNamespace`, or declare the namespace.',
    ],
  });
  return { ...ownedReasons(type, noun, limitField, 'deploy'), ...prefixed(type, own) };
}
