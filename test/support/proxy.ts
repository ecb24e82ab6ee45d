import { once } from 'node:events';
import http2, { type ClientHttp2Session, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { type Certs, makeCerts } from './certs.js';

export interface Call {
  /** Such as `DeleteWorkerDeploymentVersion`. */
  method: string;
  headers: IncomingHttpHeaders;
  /** The decoded message, for the workflow and operator services. */
  readonly request: Record<string, unknown> | undefined;
}

/** `cut` is RST_STREAM CANCEL; `hang` never answers; a code is a gRPC status. */
export type Fault = 'cut' | 'hang' | { code: number; message?: string };

export interface Rule {
  /** A method name, a pattern for it, or a test of the call. */
  on: string | RegExp | ((call: Call) => boolean);
  /** A function is awaited; the call then goes on, unless it returned a fault. */
  fault: Fault | ((call: Call) => unknown);
  /** Before the call is forwarded (the default), or after Temporal has answered it. */
  when?: 'before' | 'after';
  /** Matching calls to let through first. */
  skip?: number;
  /** Matching calls to affect: 1 by default, and may be Infinity. */
  times?: number;
}

export interface TestProxy {
  address: string;
  /** Set with `tls`. */
  certs: Certs | undefined;
  calls: Call[];
  /** The recorded calls that change something. */
  writes(): Call[];
  inject(rule: Rule): { readonly hits: number; remove(): void };
  /** From now on, lets `edit` change each decoded answer to a method of the workflow service. */
  rewrite(method: string, edit: (answer, call: Call) => void): { remove(): void };
  /** Forgets the rules and the recorded calls, and comes back up. */
  reset(): void;
  /** While down, it drops every connection. */
  setDown(down: boolean): void;
  /** Throws what a fault's function threw, so that it fails its own test and not the whole run. */
  stop(): Promise<void>;
}

interface Reply {
  headers: IncomingHttpHeaders;
  body: Buffer;
  trailers?: IncomingHttpHeaders;
}

export const isWrite = ({ method }: Call): boolean => !/^(Get|List|Describe|Count|Poll|Query|Check)/.test(method);

function decode(method: string, frame: Buffer): Call['request'] {
  const { workflowservice, operatorservice } = proto.temporal.api;
  const type =
    Reflect.get(workflowservice.v1, `${method}Request`) ?? Reflect.get(operatorservice.v1, `${method}Request`);
  return type?.decode(unframe(frame));
}

function unframe(frame: Buffer): Buffer {
  return frame[0] ? gunzipSync(frame.subarray(5)) : frame.subarray(5);
}

function matches({ on }: Rule, call: Call): boolean {
  if (typeof on === 'function') return on(call);
  return typeof on === 'string' ? on === call.method : on.test(call.method);
}

function isFault(value: unknown): value is Fault {
  // A process's result has a `code` too, and a hook may well return one.
  const isStatus = typeof value === 'object' && value !== null && 'code' in value && !('stdout' in value);
  return value === 'cut' || value === 'hang' || isStatus;
}

function fail(stream: ServerHttp2Stream, fault: Fault) {
  if (stream.closed || stream.destroyed || fault === 'hang') return;
  if (fault === 'cut') return stream.close(http2.constants.NGHTTP2_CANCEL);
  const trailers = { 'grpc-status': fault.code, 'grpc-message': encodeURIComponent(fault.message ?? 'injected') };
  stream.respond({ ':status': 200, 'content-type': 'application/grpc', ...trailers }, { endStream: true });
}

function answer(stream: ServerHttp2Stream, { headers, body, trailers }: Reply): void {
  if (stream.closed || stream.destroyed) return;
  stream.respond(headers, { waitForTrailers: Boolean(trailers), endStream: !trailers });
  if (trailers) stream.once('wantTrailers', () => stream.sendTrailers(trailers)).end(body);
}

/** A gRPC proxy on loopback in front of `target`, which records calls and breaks them on demand. */
export async function startProxy(
  target: string,
  { tls, apiKey }: { tls?: 'tls' | 'mtls'; apiKey?: string } = {},
): Promise<TestProxy> {
  const certs = tls && (await makeCerts());
  const server = certs
    ? http2.createSecureServer({
        cert: certs.serverCert.text,
        key: certs.serverKey.text,
        ca: certs.ca.text,
        requestCert: tls === 'mtls',
      })
    : http2.createServer();
  const calls: Call[] = [];
  const rules = new Set<Rule & { seen: number; hits: number }>();
  const edits = new Set<{ method: string; edit(answer: unknown, call: Call): void }>();
  const sockets = new Set<Socket>();
  let upstream: ClientHttp2Session | undefined;
  let down = false;
  let thrown: unknown;

  async function faultFor(call: Call, moment: Rule['when']): Promise<Fault | undefined> {
    for (const rule of [...rules]) {
      const { when = 'before', skip = 0, times = 1, fault } = rule;
      if (when !== moment || rule.hits >= times || !matches(rule, call) || ++rule.seen <= skip) continue;
      rule.hits++;
      const outcome = typeof fault === 'function' ? await fault(call) : fault;
      if (isFault(outcome)) return outcome;
    }
  }

  async function forward(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, body: Buffer): Promise<Reply> {
    if (!upstream || upstream.closed || upstream.destroyed) {
      upstream = http2.connect(`http://${target}`).on('error', () => {});
    }
    const request = upstream.request({ ...headers, ':scheme': 'http', ':authority': target });
    stream.once('close', () => request.close(http2.constants.NGHTTP2_CANCEL));
    const reply: Partial<Reply> = {};
    request.on('response', (received) => Object.assign(reply, { headers: received }));
    request.on('trailers', (trailers) => Object.assign(reply, { trailers }));
    const received = await buffer(request.end(body));
    if (!reply.headers || !(reply.trailers ?? reply.headers)['grpc-status']) throw new Error('the call was cut');
    return { ...reply, headers: reply.headers, body: received };
  }

  async function handle(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, body: Buffer): Promise<void> {
    const method = headers[':path']?.split('/').at(-1) ?? '';
    const call = {
      method,
      headers,
      get request() {
        return decode(method, body);
      },
    };
    calls.push(call);
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      return fail(stream, { code: status.UNAUTHENTICATED, message: 'Request unauthorized.' });
    }
    const early = await faultFor(call, 'before');
    if (early || stream.closed || stream.destroyed) return fail(stream, early ?? 'hang');
    const reply = await forward(stream, headers, body).catch((error: Error) => error);
    if (reply instanceof Error) return fail(stream, { code: status.UNAVAILABLE, message: reply.message });
    const late = await faultFor(call, 'after');
    return late ? fail(stream, late) : answer(stream, edited(call, reply));
  }

  function edited(call: Call, reply: Reply): Reply {
    const own = [...edits].filter(({ method }) => method === call.method);
    if (own.length === 0 || reply.body.length === 0) return reply;
    const type = Reflect.get(proto.temporal.api.workflowservice.v1, `${call.method}Response`);
    const message = type.decode(unframe(reply.body));
    for (const { edit } of own) edit(message, call);
    const body = Buffer.concat([Buffer.alloc(5), type.encode(message).finish()]);
    body.writeUInt32BE(body.length - 5, 1);
    return { ...reply, body };
  }

  server.on('connection', (socket: Socket) => {
    if (down) socket.destroy();
    else sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  server.on('stream', (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => {
    const chunks: Buffer[] = [];
    stream.on('error', () => {});
    stream.on('data', (chunk: Buffer) => chunks.push(chunk));
    stream.on('end', () =>
      handle(stream, headers, Buffer.concat(chunks)).catch((error) => {
        thrown ??= error;
        fail(stream, 'cut');
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function setDown(value: boolean) {
    down = value;
    if (down) for (const socket of sockets) socket.destroy();
  }

  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    certs,
    calls,
    writes: () => calls.filter(isWrite),
    inject(rule) {
      const active = { ...rule, seen: 0, hits: 0, remove: () => void rules.delete(active) };
      rules.add(active);
      return active;
    },
    rewrite(method, edit) {
      const active = { method, edit };
      edits.add(active);
      return { remove: () => void edits.delete(active) };
    },
    reset() {
      edits.clear();
      rules.clear();
      calls.length = 0;
      setDown(false);
    },
    setDown,
    async stop() {
      setDown(true);
      upstream?.destroy();
      await new Promise((resolve) => server.close(resolve));
      if (thrown) throw thrown;
    },
  };
}

/** A proxy that stops with the test. */
export async function proxyFor({ onTestFinished }, target: string): Promise<TestProxy> {
  const proxy = await startProxy(target);
  onTestFinished(() => proxy.stop());
  return proxy;
}

export const NOT_FOUND = { code: status.NOT_FOUND, message: 'not found' };
