import { SECOND } from '../../core/duration.js';
import type { Receiver } from '../../core/intent.js';
import type { Notification, Outbox } from '../../stored/outbox.js';

/** How long other Jobs leave a receiver to one that is sending to it. That is far longer than a call may take. */
const CLAIM = 30 * SECOND;

export function idOf({ urlSecretRef: { name, key }, format }: Receiver): string {
  return `${name}/${key} ${format}`;
}

export function enqueue(outbox: Outbox, added: readonly Notification[], receivers: readonly Receiver[]): Outbox {
  const queue = added.flatMap((notification) => {
    const to = [...new Set(receivers.filter(({ events }) => events.includes(notification.event)).map(idOf))];
    return to.length > 0 ? { notification, to } : [];
  });
  return { ...outbox, queue: [...outbox.queue, ...queue] };
}

/** Keeps only the deliveries that `isDue` accepts. */
export function retain(outbox: Outbox, isDue: (receiver: string, notification: Notification) => boolean): Outbox {
  const queue = outbox.queue.flatMap(({ notification, to: all }) => {
    const to = all.filter((receiver) => isDue(receiver, notification));
    return to.length > 0 ? { notification, to } : [];
  });
  return { ...outbox, queue };
}

export interface Turn {
  readonly receiver: string;
  readonly by: string;
  readonly now: number;
  /** The ID of the event that the receiver has just accepted. An event leaves the queue no sooner. */
  readonly sent?: string | undefined;
  /** The IDs of the events that the receiver has refused to this pass. They stay in the queue, but hold up no other. */
  readonly refused?: readonly string[] | undefined;
  /** It gives up the claim, and takes no further event. */
  readonly isLast?: boolean | undefined;
}

/** Claims a receiver's oldest event, unless another pass is sending to it. */
export function takeTurn(
  stored: Outbox,
  { receiver, by, now, sent, refused, isLast }: Turn,
): { outbox: Outbox; next?: Notification } {
  const outbox = retain(stored, (one, { id }) => one !== receiver || id !== sent);
  const { [receiver]: claim, ...claims } = outbox.claims;
  if (claim && claim.by !== by && claim.until > now) return { outbox };
  const next = outbox.queue.find(
    ({ to, notification }) => to.includes(receiver) && !refused?.includes(notification.id),
  )?.notification;
  if (!next || isLast) return { outbox: { ...outbox, claims } };
  return { outbox: { ...outbox, claims: { ...claims, [receiver]: { by, until: now + CLAIM } } }, next };
}
