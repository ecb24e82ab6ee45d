import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, spawnCli, tempDir } from './cli.js';

export const ORDERS = 'shop/orders';
export const NO_DELAYS = { scaledownDelay: '0s', deleteDelay: '0s', inactiveDelay: '0s', keep: 0 };

interface Place {
  name: string;
  address: string;
}

/** A TemporalSync `shop/shop` whose workers are external, in the given Temporal namespace, with no delays. */
export function temporalSync({ name, address }: Place, workers: Record<string, object>, spec: object = {}) {
  return {
    apiVersion: 'temporal-gitops.dev/v1alpha1',
    kind: 'TemporalSync',
    metadata: { name: 'shop', namespace: 'shop' },
    spec: {
      image: 'example.com/temporal-gitops:test',
      connections: { default: { hostPort: address } },
      defaults: { temporalNamespace: name, sunset: NO_DELAYS },
      workers: Object.fromEntries(Object.entries(workers).map(([key, worker]) => [key, { external: true, ...worker }])),
      ...spec,
    },
  };
}

/** A ledger as it would be once a pollerless reading has held for its two minutes. */
export function withAgedReading(ledger: string) {
  return ledger.replaceAll(/"pollerlessSince":\d+/g, '"pollerlessSince":1');
}

/** A package that changes commit by commit, and keeps one ledger file. */
export class Repo {
  readonly ledger = join(tempDir(), 'ledger.json');
  path = '';

  constructor(private readonly place: Place) {}

  commit(workers: Record<string, object>, spec?: object): this {
    this.path = tempDir({ 'sync.yaml': JSON.stringify(temporalSync(this.place, workers, spec), null, 2) });
    return this;
  }

  /** Runs a command on the package. `reasons` has each item's code, by build ID or else by worker. */
  async run(command: string[], flags: string[] = [], env = {}) {
    const result = await cli(this.args(command, flags), { env });
    if (!result.stdout) throw new Error(`No report, exit ${result.code}: ${result.stderr}`);
    const report = JSON.parse(result.stdout);
    const items = [
      ...report.workers.flatMap(({ key, items }) => items.map((item) => ({ about: item.buildId ?? key, ...item }))),
      ...report.notes,
    ];
    return {
      ...result,
      report,
      reasons: Object.fromEntries(items.toReversed().map(({ about, reason }) => [about, reason])),
      item: (reason: string) => items.find((item) => item.reason === reason),
      actions: report.actions.map(({ action, buildId }) => [action, buildId].filter(Boolean).join(' ')),
    };
  }

  plan(...flags: string[]) {
    return this.run(['plan'], flags);
  }

  sweep(...flags: string[]) {
    return this.run(['apply'], flags);
  }

  sync(...flags: string[]) {
    return this.run(['apply'], ['--phase', 'sync', ...flags]);
  }

  spawn(...flags: string[]) {
    return spawnCli(this.args(['apply'], flags));
  }

  /** The ledger's workers. */
  entries() {
    return Object.values(JSON.parse(readFileSync(this.ledger, 'utf8')).workers);
  }

  ageReading() {
    writeFileSync(this.ledger, withAgedReading(readFileSync(this.ledger, 'utf8')));
  }

  private args(command: string[], flags: string[]) {
    return [...command, this.path, '--ledger', this.ledger, '-o', 'json', ...flags];
  }
}
