import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientAuth, CustomFetchOptions } from 'oauth4webapi';
import { backoff } from '../../core/backoff.js';
import { MINUTE, SECOND } from '../../core/duration.js';
import type { OAuth2 } from '../../core/intent.js';
import { headerValue } from './endpoint.js';

const ATTEMPTS = 4;
const TIMEOUT = 10 * SECOND;
/** For a token whose issuer does not say how long it lasts. */
const ASSUMED_LIFE = 2 * MINUTE;
/** A failure is believed for this long, so that a pass does not send a wrong secret once for each of its reads. */
const REST = 5 * SECOND;

/** Asking again would not help. */
class Refusal extends Error {}

/** Access tokens of the client credentials grant. `ca`, if given, is all that is trusted. */
export function clientCredentials(settings: OAuth2, clientSecret: () => string, ca: Buffer | undefined) {
  let token = { value: '', expiresAt: 0 };
  let renewAt = 0;
  let failure: unknown;
  let renewing: Promise<void> | undefined;

  async function renew(signal: AbortSignal): Promise<void> {
    const askedAt = Date.now();
    try {
      const { value, life } = await obtain(settings, clientSecret(), ca, signal);
      token = { value, expiresAt: askedAt + life };
      // The other half of its life rides out an outage of the issuer.
      renewAt = askedAt + life / 2;
      failure = undefined;
    } catch (error) {
      renewAt = Date.now() + REST;
      failure = error;
    }
  }

  return {
    apiKey: () => token.value,
    async refresh(signal: AbortSignal): Promise<void> {
      if (Date.now() >= renewAt) {
        renewing ??= renew(signal).finally(() => {
          renewing = undefined;
        });
        await renewing;
      }
      if (failure && Date.now() >= token.expiresAt) throw failure;
    },
  };
}

async function obtain(settings: OAuth2, secret: string, ca: Buffer | undefined, signal: AbortSignal) {
  const oauth = await import('oauth4webapi');
  const { tokenUrl, clientId, clientSecretRef, scopes, audience } = settings;
  const issuer = { issuer: tokenUrl, token_endpoint: tokenUrl };
  const client = { client_id: clientId };
  const parameters = { ...(scopes?.length && { scope: scopes.join(' ') }), ...(audience && { audience }) };
  const ask = (auth: ClientAuth) =>
    oauth.clientCredentialsGrantRequest(issuer, client, auth, parameters, {
      [oauth.customFetch]: (url, options) => post(url, options, ca, signal),
    });

  async function attempt() {
    // An issuer takes the secret in the body or in a header, and only trying shows which.
    let response = await ask(oauth.ClientSecretPost(secret));
    if (response.status === 400 || response.status === 401) {
      const second = await ask(oauth.ClientSecretBasic(secret));
      if (second.status !== 400 && second.status !== 401) response = second;
    }
    const { status } = response;
    if (status === 429 || status >= 500) throw new Error(`HTTP ${status}`);
    const answer = await oauth.processClientCredentialsResponse(issuer, client, response).catch((error) => {
      // Only the error's code is quoted, because the rest of an answer may hold the secret or a token.
      const code =
        error instanceof oauth.ResponseBodyError && /^[a-z_]{1,40}$/.test(error.error) ? `, ${error.error}` : '';
      const mend = `Check the connection’s oauth2, and key ${clientSecretRef.key} of Secret ${clientSecretRef.name}.`;
      throw new Refusal(`${tokenUrl} gave client ${clientId} no access token (HTTP ${status}${code}). ${mend}`);
    });
    const life = answer.expires_in ? answer.expires_in * SECOND : ASSUMED_LIFE;
    return { value: headerValue(answer.access_token, 'The access token'), life };
  }

  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (failures >= ATTEMPTS)
        throw new Error(`Cannot get an access token from ${tokenUrl}: ${(error as Error).message}`);
    }
    await sleep(backoff(failures), undefined, { signal });
  }
}

/** Node's own `fetch` cannot be given a CA. This follows no redirect. */
async function post(
  url: string,
  { method, headers, body }: CustomFetchOptions<'POST', URLSearchParams>,
  ca: Buffer | undefined,
  signal: AbortSignal,
): Promise<Response> {
  const call = request(url, { method, headers, ca, signal, agent: false });
  const timer = setTimeout(() => call.destroy(new Error('no answer in time')), TIMEOUT);
  try {
    // Once the response has begun, an error surfaces in reading it.
    const [response] = (await once(call.on('error', () => {}).end(body.toString()), 'response')) as [IncomingMessage];
    const init = {
      status: response.statusCode ?? 500,
      headers: { 'content-type': response.headers['content-type'] ?? '' },
    };
    return new Response((await text(response)) || null, init);
  } finally {
    clearTimeout(timer);
  }
}
