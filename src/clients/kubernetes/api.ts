import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { backoff } from '../../core/backoff.js';
import { SECOND } from '../../core/duration.js';
import { messageOf } from '../../core/problem.js';
import type { Access } from './config.js';
import { LoginError } from './exec-plugin.js';

const ATTEMPTS = 6;
const TIMEOUT = 10 * SECOND;
/** No attempt starts later than this after the first. */
const RETRY_WINDOW = 25 * SECOND;
const CONFLICT_ATTEMPTS = 12;
const PAGE = '250';
const LISTS_AT_ONCE = 5;
const TRANSIENT = new Set([408, 429, 500, 502, 503, 504]);

/** The API server's refusal, in its own words. */
class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfter = 0,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** For a `catch`: a refusal with this status is no error. */
export function ignoreStatus(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, status)) throw error;
  };
}

export interface Request {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string>>;
  /** For PATCH, a JSON merge patch. With a `fieldManager` in the query, it is applied on the server. */
  readonly body?: object;
  readonly accept?: string | undefined;
  readonly timeout?: number;
}

type ListRequest = Pick<Request, 'path' | 'query' | 'accept'>;

interface Answer<T> {
  readonly body: T;
  /** The API server's clock, to the second. NaN if it did not say. */
  readonly serverTime: number;
}

function refusal(response: IncomingMessage, body: string): ApiError {
  const status = response.statusCode ?? 0;
  let words = response.statusMessage;
  try {
    words = JSON.parse(body).message || words;
  } catch {
    // Not a Status: a proxy's page, which is not ours to print.
  }
  return new ApiError(status, `${words} (HTTP ${status})`, (Number(response.headers['retry-after']) || 0) * SECOND);
}

/** JSON over HTTP, with a deadline and bounded retries. Callers make each write safe to repeat. */
export class Api {
  /** How far the API server's clock was ahead of ours at the last answer, to within a second. */
  clockLead = 0;
  private readonly listing = pLimit(LISTS_AT_ONCE);

  constructor(
    private readonly access: Access,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** The same server, for calls that another signal ends. */
  until(signal: AbortSignal): Api {
    return new Api(this.access, signal);
  }

  async send<T>(request: Request): Promise<Answer<T>> {
    const lastStart = performance.now() + RETRY_WINDOW;
    for (let failures = 1; ; failures++) {
      try {
        return await this.attempt<T>(request);
      } catch (error) {
        const refused = error instanceof ApiError;
        if (error instanceof LoginError) throw error;
        if (refused && !TRANSIENT.has(error.status)) throw error;
        const wait = Math.max(backoff(failures), refused ? error.retryAfter : 0);
        if (!this.signal?.aborted && (failures >= ATTEMPTS || performance.now() + wait > lastStart)) {
          const { server, proxy } = this.access;
          const route = proxy === undefined ? server.host : `${server.host} through the proxy at ${proxy}`;
          throw refused ? error : new Error(`Cannot reach Kubernetes at ${route}: ${messageOf(error)}`);
        }
        await this.pause(wait);
      }
    }
  }

  /** Undefined if there is no such object, or no such kind. */
  async get<T>(path: string): Promise<T | undefined> {
    return (await this.send<T>({ method: 'GET', path }).catch(ignoreStatus(404)))?.body;
  }

  /** Only what `pick` gives of each item is kept, so a long list costs one page of memory. */
  list<T, U>(request: ListRequest, pick: (item: T) => U[]): Promise<U[]> {
    return this.listing(async () => {
      const picked: U[] = [];
      let next: string | undefined;
      do {
        const query: Request['query'] = { ...request.query, limit: PAGE, ...(next && { continue: next }) };
        const page = await this.send<{ items: T[] | null; metadata: { continue?: string } }>({
          ...request,
          method: 'GET',
          query,
        });
        picked.push(...(page.body.items ?? []).flatMap(pick));
        next = page.body.metadata.continue;
      } while (next);
      return picked;
    });
  }

  /** Runs a read and the write that depends on it, again if someone else wrote between the two. */
  async optimistically<T>(readAndWrite: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await readAndWrite();
      } catch (error) {
        if (!hasStatus(error, 409) || failures >= CONFLICT_ATTEMPTS) throw error;
      }
      await this.pause(backoff(failures) / 8);
    }
  }

  private pause(duration: number): Promise<void> {
    return sleep(duration, undefined, { signal: this.signal }).catch(() => {
      throw new Error('Stopped before Kubernetes answered.');
    });
  }

  private async attempt<T>(asked: Request, mayLogInAgain = true): Promise<Answer<T>> {
    const { method, path, query, body, accept, timeout = TIMEOUT } = asked;
    this.signal?.throwIfAborted();
    const { server } = this.access;
    const { forget, ...options } = await this.access.options(this.signal);
    const payload = body && JSON.stringify(body);
    const patchType = query?.fieldManager ? 'application/apply-patch+yaml' : 'application/merge-patch+json';
    const request = (server.protocol === 'http:' ? http : https).request(server, {
      ...options,
      method,
      path: `${server.pathname.replace(/\/$/, '')}${path}?${new URLSearchParams(query)}`,
      signal: this.signal,
      headers: {
        ...options.headers,
        accept: accept ?? 'application/json',
        'user-agent': 'temporal-gitops',
        ...(payload && {
          'content-type': method === 'PATCH' ? patchType : 'application/json',
          'content-length': Buffer.byteLength(payload),
        }),
      },
    });
    let timer: NodeJS.Timeout | undefined;
    try {
      // Once the response has begun, an error surfaces in reading it.
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        timer = setTimeout(() => {
          const late = new Error('no answer in time');
          request.destroy(late);
          // A request that still waits for a proxy's tunnel does not report that it was destroyed.
          reject(late);
        }, timeout);
        request.on('response', resolve).on('error', reject).end(payload);
      });
      const serverTime = Date.parse(response.headers.date ?? '');
      // The header leaves out the fraction of a second.
      this.clockLead = serverTime + SECOND / 2 - Date.now() || 0;
      const answer = await text(response);
      if (response.statusCode === 401 && forget && mayLogInAgain) {
        forget();
        return this.attempt(asked, false);
      }
      if ((response.statusCode ?? 0) >= 300) throw refusal(response, answer);
      return { body: parse(answer), serverTime };
    } finally {
      clearTimeout(timer);
    }
  }
}

function parse<T>(answer: string): T {
  try {
    return JSON.parse(answer);
  } catch {
    // The parser's message would quote the text, which may be a Secret.
    throw new Error('the answer is not JSON');
  }
}
