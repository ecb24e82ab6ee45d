import { InputError, type Problem } from '../../core/problem.js';
import { scrubbedEnvironment } from './program.js';

// What a confined source may fetch, which is nothing unless the plugin's operator grants it.

export interface SourceGrant {
  readonly login?: { readonly username: string; readonly password: string } | undefined;
}

/** Undefined if nothing may be fetched from that URL. */
export type Sources = (url: string) => SourceGrant | undefined;

/** With no login, query, escape or `..`, so that we, Git and Helm all take it for the same place. */
export const PLAIN_URL = /^(https?|oci):\/\/[a-z\d][a-z\d.-]*(:\d+)?(\/(?!\.\.?(\/|$))[\w.~+-]+)*\/?$/i;

/** Whether `url` is `prefix`, or a path under it. */
export function isUnder(prefix: string, url: string): boolean {
  const asDirectory = (text: string) => text.replace(/(?<=\w\/[^/]+)\.git\/?$/, '').replace(/\/?$/, '/');
  return PLAIN_URL.test(url) && asDirectory(url).startsWith(asDirectory(prefix));
}

/** `place` is where the URL is written. */
export function grantFor(
  url: string,
  sources: Sources | undefined,
  place: Pick<Problem, 'file' | 'field'>,
): SourceGrant {
  if (!PLAIN_URL.test(url)) {
    // It may hold a password.
    const mend = 'Write an https:// or oci:// URL with no login in it, or commit a copy.';
    throw new InputError({ ...place, message: 'names a remote location in a form that is not fetched.', mend });
  }
  const grant = sources?.(url);
  if (grant) return grant;
  const message = `names ${url}, which the plugin’s allow file does not grant to this project.`;
  throw new InputError({ ...place, message, mend: 'Have it listed under sources there, or commit a copy.' });
}

export function basicAuthorization({ login }: SourceGrant): string | undefined {
  return login && `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`;
}

/** The sidecar's way to the network, and none of its credentials. */
export function fetchingEnvironment(home: string): NodeJS.ProcessEnv {
  const network = Object.entries(process.env).filter(([name]) =>
    /^((https?|no)_proxy|SSL_CERT_(FILE|DIR))$/i.test(name),
  );
  return { ...Object.fromEntries(network), GIT_SSL_CAINFO: process.env.SSL_CERT_FILE, ...scrubbedEnvironment(home) };
}
