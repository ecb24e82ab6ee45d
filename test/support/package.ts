import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, spawnCli, tempDir } from './cli.js';

export const ORDERS = 'shop/orders';
/** Spares a worker the wait for another installation, or for its build to serve where others route. */
export const TAKE_OVER = { takeOverFrom: ['temporal-gitops/shop/shop'] };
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

/** A ledger as it would be once each first reading of no pollers, or of NOT_FOUND, has held for its two minutes. */
export function withAgedReading(ledger: string) {
  return ledger.replaceAll(
    /"(pollerlessSince|missingSince|leftAt|since)":(\d+)(?!,"installation)/g,
    (_, field, time) => `"${field}":${time - 120_000}`,
  );
}

export async function ageLedger(kube, name = 'shop-temporal-ledger') {
  const { data } = await kube.get('ConfigMap', name);
  await kube.patch('ConfigMap', name, { data: { 'ledger.json': withAgedReading(data['ledger.json']) } });
}

/** Whether an action of a report is more than a note in a version's metadata. */
export const isNoNote = ({ action }) => action !== 'write-notes';

/** A package that changes commit by commit, and keeps one ledger file. */
export class Repo {
  readonly ledger = join(tempDir(), 'ledger.json');
  path = '';
  /** Another release's binary to run, in place of the built one. */
  binary?: string;

  constructor(private readonly place: Place) {}

  commit(workers: Record<string, object>, spec?: object): this {
    this.path = tempDir({ 'sync.yaml': JSON.stringify(temporalSync(this.place, workers, spec), null, 2) });
    return this;
  }

  /** Runs a command on the package. `reasons` has each item's code, by build ID or else by worker. `actions` leaves out notes. */
  async run(command: string[], flags: string[] = [], env = {}) {
    const result = await cli(this.args(command, flags), { env, binary: this.binary });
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
      actions: report.actions
        .filter(isNoNote)
        .map(({ action, buildId }) => [action, buildId].filter(Boolean).join(' ')),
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
    return spawnCli(this.args(['apply'], flags), { binary: this.binary });
  }

  /** The ledger's workers. */
  entries() {
    return Object.values(JSON.parse(readFileSync(this.ledger, 'utf8')).workers);
  }

  /** Writes a ledger in which these Worker Deployments were once in Git. */
  rememberRemoved(deployments: string[]) {
    const { name: temporalNamespace, address: server } = this.place;
    const sunset = { scaledownDelay: 0, deleteDelay: 0, inactiveDelay: 0 };
    const policy = {
      connection: 'default',
      sunset,
      actAs: [],
      takeOverFrom: [],
      follower: false,
      deletionPolicy: 'delete',
    };
    const entries = deployments.map((key) => [
      `${server}|${temporalNamespace}|${key}`,
      { key, deploymentName: key, server, temporalNamespace, ...policy },
    ]);
    writeFileSync(
      this.ledger,
      JSON.stringify({
        format: 3,
        package: { namespace: 'shop', name: 'shop' },
        workers: Object.fromEntries(entries),
        namespaces: {},
      }),
    );
  }

  ageReading() {
    writeFileSync(this.ledger, withAgedReading(readFileSync(this.ledger, 'utf8')));
  }

  private args(command: string[], flags: string[]) {
    return [...command, this.path, '--ledger', this.ledger, '-o', 'json', ...flags];
  }
}
