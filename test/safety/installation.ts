import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { selfHosted, temporalSync, yaml } from '../kinds/namespace/manifests.js';
import { cli, skewed, tempDir, writeFiles } from '../support/cli.js';

export const MINUTES = 60_000;
export const HOURS = 60 * MINUTES;

export const schedule = (name: string, temporalNamespace: string, spec = {}, annotations = {}) => ({
  ...selfHosted(name, annotations, {
    temporalNamespace,
    cron: ['0 2 * * *'],
    // Its times are far ahead, so it never fires during a test.
    startAt: '2090-01-01T00:00:00Z',
    workflow: { type: 'report', taskQueue: 'reports' },
    ...spec,
  }),
  kind: 'TemporalSchedule',
});

export const endpoint = (name: string, temporalNamespace: string, annotations = {}) => ({
  ...selfHosted(name, annotations, { target: { temporalNamespace, taskQueue: 'orders' } }),
  kind: 'TemporalNexusEndpoint',
});

/** One installation of the package `name`, with a ledger file and a clock of its own. Two with one name have one identity. */
export function install(name: string, hostPort: string) {
  const [directory, ledger] = [tempDir(), join(tempDir(), 'ledger.json')];
  let ahead = 0;

  async function run(...args: string[]) {
    const env = ahead > 0 ? skewed(ahead) : {};
    const { code, stdout, stderr } = await cli([...args, directory, '--ledger', ledger, '-o', 'json'], { env });
    if (!stdout) throw new Error(`No report, exit ${code}: ${stderr}`);
    const { namespaces, schedules = [], nexusEndpoints = [], actions, notes } = JSON.parse(stdout);
    // No worker runs in these tests, which a Schedule would rightly complain of.
    const items = [...namespaces, ...schedules, ...nexusEndpoints]
      .flatMap((row) => row.items)
      .filter(({ reason }) => reason !== 'schedule-unpolled');
    return {
      code,
      health: ['Degraded', 'Progressing'].find((one) => items.some(({ health }) => health === one)) ?? 'Healthy',
      reasons: items.map(({ reason }) => reason),
      text: items.map(({ message }) => message).join('\n'),
      writes: actions.map(({ action }) => action),
      notes: Object.fromEntries(notes.map(({ reason, message }) => [reason, message])),
    };
  }

  return {
    identity: `temporal-gitops/apps/${name}`,
    sync(manifests: object[], spec = {}) {
      const sync = temporalSync(name, { connections: { default: { hostPort } }, ...spec });
      writeFiles(directory, { 'all.yaml': yaml(sync, ...manifests) });
      return run('apply', '--phase', 'sync');
    },
    sweep: () => run('apply'),
    plan: () => run('plan'),
    /** Moves its clock on. */
    wait(milliseconds: number) {
      ahead += milliseconds;
    },
    loseLedger: () => rmSync(ledger),
    /** Gives the function that restores the ledger as it is now. */
    backUp() {
      const copy = join(tempDir(), 'ledger.json');
      if (existsSync(ledger)) cpSync(ledger, copy);
      return () => cpSync(copy, ledger);
    },
  };
}
