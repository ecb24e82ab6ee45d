import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnCli, tempDir, writeFiles } from '../../support/cli.js';
import { withAgedReading } from '../../support/package.js';
import { temporalSync, yaml } from './manifests.js';

let count = 0;

/** A package in a directory, with a ledger file, run through the built binary. */
export function createPackage(spec: object, env = {}, binary?: string) {
  const name = `package-${++count}`;
  const directory = tempDir();
  const ledger = join(tempDir(), 'ledger.json');
  const start = (command: string, ...flags: string[]) =>
    spawnCli([command, directory, '--ledger', ledger, '-o', 'json', ...flags], { env, binary });

  async function run(command: string, ...flags: string[]) {
    const result = await start(command, ...flags).done;
    const report = result.stdout ? JSON.parse(result.stdout) : { namespaces: [], actions: [] };
    const items = report.namespaces.flatMap((namespace) => namespace.items);
    return {
      ...result,
      report,
      reasons: items.map(({ reason }) => reason.replace('namespace-', '')),
      text: items.map(({ message }) => message).join('\n'),
      writes: report.actions.filter(({ error }) => !error).map(({ action }) => action),
    };
  }

  function commit(manifests: object[], more = {}) {
    writeFiles(directory, { 'all.yaml': yaml(temporalSync(name, { ...spec, ...more }), ...manifests) });
  }

  return {
    identity: `temporal-gitops/apps/${name}`,
    directory,
    ledger,
    commit,
    start,
    run,
    /** Commits exactly these manifests, and runs a pass. */
    sync(manifests: object[], more = {}) {
      commit(manifests, more);
      return run('apply', '--phase', 'sync');
    },
    ageReading: () => writeFileSync(ledger, withAgedReading(readFileSync(ledger, 'utf8'))),
    entries: () => (existsSync(ledger) ? Object.values(JSON.parse(readFileSync(ledger, 'utf8')).namespaces) : []),
  };
}
