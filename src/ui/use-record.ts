import React from 'react';
import { SECOND } from '../core/duration.js';
import { type Application, getResource, type ResourceRef, serverNow } from './argo.js';
import type { ConfigMap } from './records.js';

const POLL = 3 * SECOND;

/** The last value that was read stays while a later read fails. */
export interface Reading<T> {
  readonly value?: T | undefined;
  readonly error?: Error | undefined;
}

interface Feed {
  readonly listeners: Set<(reading: Reading<unknown>) => void>;
  reading: Reading<unknown>;
}

/** The panel and the view show the same ConfigMap, and share its reads. */
const feeds = new Map<string, Feed>();

async function follow(key: string, feed: Feed, get: () => Promise<ConfigMap | undefined>, open: Opener<unknown>) {
  let shown: string | undefined;
  while (feed.listeners.size > 0) {
    try {
      const live = await get();
      const version = live?.metadata.resourceVersion ?? '';
      if (version !== shown || feed.reading.error) feed.reading = { value: await open(live) };
      shown = version;
    } catch (error) {
      feed.reading = { value: feed.reading.value, error: error as Error };
    }
    for (const listener of feed.listeners) listener(feed.reading);
    do await new Promise((done) => setTimeout(done, POLL));
    while (document.hidden && feed.listeners.size > 0);
  }
  feeds.delete(key);
}

type Opener<T> = (live: ConfigMap | undefined) => Promise<T>;

/** Follows one of the Jobs' ConfigMaps for as long as something shows it. */
export function useRecord<T>(application: Application, ref: ResourceRef, open: Opener<T>): Reading<T> {
  const key = [application.metadata.namespace, application.metadata.name, ref.namespace, ref.name].join('/');
  const [last, setLast] = React.useState<{ key: string; reading: Reading<unknown> }>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: Argo CD gives new objects at each render, and the key names them.
  React.useEffect(() => {
    const running = feeds.get(key);
    const feed = running ?? { listeners: new Set(), reading: {} };
    const listener = (reading: Reading<unknown>) =>
      setLast((before) => (before?.reading === reading ? before : { key, reading }));
    feeds.set(key, feed);
    feed.listeners.add(listener);
    listener(feed.reading);
    if (!running) void follow(key, feed, () => getResource(application, ref), open);
    return () => void feed.listeners.delete(listener);
  }, [key]);
  return last?.key === key ? (last.reading as Reading<T>) : {};
}

/** The time, for a component that shows an age. */
export function useNow(): number {
  const [now, setNow] = React.useState(serverNow);
  React.useEffect(() => {
    const timer = setInterval(() => setNow(serverNow()), SECOND);
    return () => clearInterval(timer);
  }, []);
  return now;
}
