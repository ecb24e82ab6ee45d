import { formatTime } from '../../core/duration.js';
import type { CommonIntent, Receiver } from '../../core/intent.js';
import { printable } from '../../core/printable.js';
import type { Notification } from '../../stored/outbox.js';
import type { News } from './views.js';

const LONGEST_MESSAGE = 1500;
/** Slack refuses a section of over 3,000 characters. */
const LONGEST_SECTION = 2900;

const HEADLINES: Readonly<Record<Notification['event'], string>> = {
  rejected: 'Rejected',
  degraded: 'Degraded',
  waiting: 'Waiting for a person',
  promoted: 'Promoted',
  'rolled-back': 'Rolled back',
  recovered: 'Recovered',
  deleted: 'Deleted',
};

export function toNotification(
  { run, ...news }: News,
  { name, namespace }: Pick<CommonIntent, 'name' | 'namespace'>,
  now: number,
): Notification {
  const target = run === 'status' || run === 'history' ? '' : `${news.subject?.name} --intent `;
  return {
    format: 1,
    id: crypto.randomUUID(),
    time: formatTime(now),
    name,
    namespace,
    ...news,
    message: cut(news.message, LONGEST_MESSAGE),
    command: `temporal-gitops ${run} ${target}${namespace}/${name}`,
  };
}

/** It leaves no half of a character, or of one of Slack's escapes. */
function cut(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).replace(/\p{Cs}$|&\w{0,3}$/u, '')}...` : text;
}

/** Slack has no escape for `*`, `_` or a bare URL, so all that a user may have written goes where it reads no markup. */
function slack({ event, name, namespace, subject, buildId, message, command }: Notification): object {
  const escaped = (text: string) =>
    cut(printable(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'), LONGEST_SECTION);
  const plain = (text: string) => ({ type: 'plain_text', text: escaped(text), emoji: false });
  const about = subject ? `${[subject.type, subject.name, buildId].filter(Boolean).join(' ')} in ` : '';
  const headline = `${HEADLINES[event]}: ${about}${namespace}/${name}`;
  return {
    text: escaped(headline),
    mrkdwn: false,
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'section', text: plain(headline) },
      { type: 'section', text: plain(message) },
      { type: 'context', elements: [plain(`Next: ${command}`)] },
    ],
  };
}

export const FORMATTERS: Readonly<Record<Receiver['format'], (notification: Notification) => object>> = {
  json: (notification) => notification,
  slack,
};
