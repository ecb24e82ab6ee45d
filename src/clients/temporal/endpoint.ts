import type { TLSConfig } from '@temporalio/client';

/** An address, with the credentials that were configured for it. */
export interface Endpoint {
  readonly address: string;
  /** Where the credentials came from, for reports. */
  readonly credentials: string;
  /** Reads them. Called once, when the address is first dialled. */
  load(): Credentials;
}

export interface Credentials {
  readonly tls: TLSConfig | boolean;
  /** Called for each attempt, so that a rotated key is used at once. */
  readonly apiKey?: (() => string) | undefined;
  /** Awaited before each attempt, if `apiKey` gives a token that must be fetched. */
  readonly refresh?: ((signal: AbortSignal) => Promise<void>) | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

export const withPort = (address: string) => (/:\d+$/.test(address) ? address : `${address}:7233`);

export function sameAddress(a: string | undefined, b: string): boolean {
  return a !== undefined && withPort(a).toLowerCase() === withPort(b).toLowerCase();
}

/** gRPC would quote a value that it cannot send in its error. */
export function headerValue(text: string, what: string): string {
  const value = text.trim();
  if (!/^[ -~]+$/.test(value)) throw new Error(`${what} is empty, or is not one line of printable ASCII.`);
  return value;
}
