// The small pieces that the panel and the view share.
import React from 'react';
import { DAY, HOUR, MINUTE, SECOND } from '../core/duration.js';
import type { Item } from './records.js';
import { type Tone, toneOfItem } from './standing.js';
import { useNow } from './use-record.js';

/** Each has a shape of its own, so that none is told by its colour alone. */
const SHAPES: Record<Tone, string> = {
  Healthy: 'M4.5 8.3l2.4 2.4 4.6-5',
  Progressing: 'M4.5 8h7M8.5 5l3 3-3 3',
  Suspended: 'M6.2 5v6M9.8 5v6',
  Degraded: 'M5.3 5.3l5.4 5.4M10.7 5.3l-5.4 5.4',
  Warning: 'M8 4.3v4.2M8 11.4v.1',
  Unknown: 'M5 8h6',
};

export function Icon({ tone }: { tone: Tone }) {
  return (
    <svg className={`tg-icon tg-${tone}`} viewBox="0 0 16 16" role="img" aria-label={tone}>
      <circle cx="8" cy="8" r="8" />
      <path d={SHAPES[tone]} />
    </svg>
  );
}

const UNITS = [
  ['day', DAY],
  ['hour', HOUR],
  ['minute', MINUTE],
] as const;
const relative = new Intl.RelativeTimeFormat('en');
const local = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** Such as "2 minutes ago", kept up to date. */
export function Age({ time, isPast = false }: { time: string; isPast?: boolean }) {
  const lead = Date.parse(time) - useNow();
  if (Number.isNaN(lead)) return <>{time}</>;
  const [unit, length] = UNITS.find(([, one]) => Math.abs(lead) >= 1.5 * one) ?? ['second', SECOND];
  const isNow = isPast ? lead > -SECOND : Math.abs(lead) < SECOND;
  return (
    <time dateTime={time} title={time}>
      {isNow ? (isPast ? 'just now' : 'now') : relative.format(Math.round(lead / length), unit)}
    </time>
  );
}

export function LocalTime({ time }: { time: string }) {
  const at = Date.parse(time);
  return (
    <time dateTime={time} title={time}>
      {Number.isNaN(at) ? time : local.format(at)}
    </time>
  );
}

/** A report's message, with its times in the reader's zone. */
export function Message({ text }: { text: string }) {
  const parts = text.split(/(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)/);
  return React.createElement(
    'span',
    {},
    ...parts.map((part, at) => (at % 2 ? <LocalTime key={part} time={part} /> : part)),
  );
}

export function Notice({ tone, children }: { tone: Tone; children: React.ReactNode }) {
  return (
    <div className={`tg-notice tg-${tone}`}>
      <Icon tone={tone} />
      <div>{children}</div>
    </div>
  );
}

export function Notices({ items }: { items: readonly Item[] }) {
  const distinct = new Map(items.map((item) => [item.message, item]));
  const [shown, more] = useFirst([...distinct.values()], 4, 'notices');
  return (
    <>
      {shown.map((item) => (
        <Notice key={item.message} tone={toneOfItem(item)}>
          <Message text={item.message} />
        </Notice>
      ))}
      {more}
    </>
  );
}

/** The start of a long list, and a button that shows more of it. */
export function useFirst<T>(all: readonly T[], first: number, noun: string): [readonly T[], React.ReactNode] {
  const [most, setMost] = React.useState(first);
  const more = all.length > most && (
    <button type="button" className="tg-link" onClick={() => setMost(Math.max(2 * most, 25))}>
      Show more {noun} ({all.length - most} left)
    </button>
  );
  return [all.slice(0, most), more];
}

export function Table({ heads, children }: { heads: readonly string[]; children: React.ReactNode }) {
  return (
    <table className="tg-table">
      <thead>
        <tr>
          {heads.map((head) => (
            <th key={head} scope="col">
              {head}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

interface GuardProps {
  /** It tries again when this changes. */
  readonly of: unknown;
  readonly instead: React.ReactNode;
  readonly children: React.ReactNode;
}

/** A record with odd contents must not take Argo CD's whole page down. */
export class Guard extends React.Component<GuardProps, { hasFailed?: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  override componentDidUpdate(before: GuardProps) {
    if (this.state.hasFailed && before.of !== this.props.of) this.setState({ hasFailed: false });
  }

  override render() {
    return this.state.hasFailed ? this.props.instead : this.props.children;
  }
}
