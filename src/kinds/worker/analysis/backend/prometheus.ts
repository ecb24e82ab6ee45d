import { headerValue } from '../../../../clients/temporal/endpoint.js';
import { formatDuration, SECOND } from '../../../../core/duration.js';
import { clip } from '../../../../core/words.js';
import type { Clients } from '../../../kind.js';
import type { MetricCalls, RangeQuery, Series } from '../facts.js';

const DEADLINE = 5 * SECOND;
const MOST_BYTES = 2 ** 20;

type Reader = Clients['readInput'];

export function metricCalls({ now, readInput, onlyTemporal }: Clients): MetricCalls {
  return onlyTemporal ? {} : { prometheus: { now, range: (query) => queryRange(query, readInput) } };
}

async function tokenOf({ tokenSecretRef: ref }: RangeQuery, readInput: Reader): Promise<string | undefined> {
  if (!ref) return undefined;
  if (!readInput) throw new Error(`Its token is in Secret ${ref.name}, which needs the cluster. Pass --cluster.`);
  return headerValue(await readInput({ kind: 'Secret', ...ref }), `Key ${ref.key} of Secret ${ref.name}`);
}

async function queryRange(ask: RangeQuery, readInput: Reader): Promise<Series[]> {
  const { prometheus, query, start, end, step } = ask;
  const token = await tokenOf(ask, readInput);
  const seconds = (time: number) => String(time / SECOND);
  const { status, text } = await fetch(`${prometheus.replace(/\/+$/, '')}/api/v1/query_range`, {
    method: 'POST',
    headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
    body: new URLSearchParams({ query, start: seconds(start), end: seconds(end), step: seconds(step) }),
    redirect: 'manual',
    signal: AbortSignal.timeout(DEADLINE),
  })
    .then(async (response) => ({ status: response.status, text: await bounded(response) }))
    .catch((error: Error & { cause?: { code?: string } }) => {
      const why =
        error.name === 'TimeoutError' ? `within ${formatDuration(DEADLINE)}` : `(${error.cause?.code ?? error.name})`;
      throw new Error(`${prometheus} did not answer ${why}.`);
    });
  if (text === undefined)
    throw new Error(`${prometheus} answered with over 1 MiB. Aggregate the query, as with sum().`);
  if (status >= 300 && status < 400)
    throw new Error(
      `${prometheus} answered with a redirect, which is not followed. Write the address that it leads to.`,
    );
  const { data, error, warnings } = parsed(text);
  if (status !== 200) {
    // Only its complaint about a query is quoted. A refusal of the token may echo that, in any encoding.
    const words = (status === 400 || status === 422) && typeof error === 'string' ? error : undefined;
    const hidden = token === undefined ? words : words?.replaceAll(token, '***');
    throw new Error(`${prometheus} answered HTTP ${status}${hidden ? `: ${clip(hidden)}` : '.'}`);
  }
  const series = data?.resultType === 'matrix' ? seriesOf(data.result) : undefined;
  if (!series) throw new Error(`${prometheus} did not answer as Prometheus does. Check the address.`);
  // Thanos and remote reads say so when a store is down, and give what the others have.
  if (series.length === 0 && Array.isArray(warnings) && warnings.length > 0)
    throw new Error(`${prometheus} gave no data, with a warning. Run the query there to see it.`);
  return series;
}

/** Undefined if it is too long. */
async function bounded({ body }: Response): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MOST_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function parsed(text: string): {
  data?: { resultType?: unknown; result?: unknown };
  error?: unknown;
  warnings?: unknown;
} {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

function seriesOf(result: unknown): Series[] | undefined {
  const isSeries = (one: { values?: unknown } | null) => Array.isArray(one?.values) && one.values.every(Array.isArray);
  if (!Array.isArray(result) || !result.every(isSeries)) return undefined;
  return result.map(({ values }: { values: [number, string][] }) =>
    values
      .map(([at, value]) => ({ at: Math.round(at * SECOND), value: Number(String(value).replace('Inf', 'Infinity')) }))
      .filter(({ value }) => !Number.isNaN(value)),
  );
}
