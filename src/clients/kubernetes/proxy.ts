import { BlockList, isIP } from 'node:net';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** The proxy that kubectl would use for a server: the kubeconfig's `proxy-url`, or else the one that the environment names. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env: Env): URL | undefined {
  if (proxyUrl) return parse(proxyUrl, 'proxy-url');
  const firstSet = (name: string) => [name, name.toLowerCase()].find((one) => env[one]);
  const variable = firstSet(server.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY');
  if (variable === undefined || server.hostname === 'localhost') return undefined;
  const exceptions = (env[firstSet('NO_PROXY') ?? ''] ?? '').toLowerCase().split(',');
  if ([...LOOPBACK, ...exceptions].some((entry) => covers(entry.trim(), server))) return undefined;
  const address = env[variable] ?? '';
  return parse(address.includes('://') ? address : `http://${address}`, variable);
}

function parse(address: string, field: string): URL {
  if (/^(https?|socks(4a?|5h?)?):\/\//i.test(address) && URL.canParse(address)) {
    // kubectl leaves the server's name for a SOCKS proxy to resolve, which our library does only for socks5h.
    return new URL(address.replace(/^socks5:/i, 'socks5h:'));
  }
  // The address is not quoted, because it may hold a password.
  throw new InputError({
    field,
    message: 'is not the address of a proxy, so Kubernetes cannot be reached.',
    mend: 'Write it like http://proxy.example.com:3128, with http, https or socks5.',
  });
}

/** Whether an entry of NO_PROXY covers the server. It is `*`, a CIDR range, or an address or a domain with an optional port. */
function covers(entry: string, server: URL): boolean {
  if (entry === '*') return true;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== (server.port || (server.protocol === 'http:' ? '80' : '443'))) return false;
  const name = bracketed ?? plain ?? entry;
  const host = server.hostname.replace(/^\[|\]$/g, '');
  if (isIP(host)) return isInRange(host, name);
  // A domain covers itself and its subdomains, but with a leading dot it covers only the subdomains.
  const domain = name.replace(/^\*\./, '.');
  return domain !== '' && (host === domain || host.endsWith(domain.startsWith('.') ? domain : `.${domain}`));
}

function isInRange(address: string, range: string): boolean {
  const [, base = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const [family, width] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (isIP(base) !== isIP(address) || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(bits ?? width), family);
  return list.check(address, family);
}
