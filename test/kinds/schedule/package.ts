import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { cli, spawnCli, tempDir } from '../../support/cli.js';
import { ORDERS, temporalSync, withAgedReading } from '../../support/package.js';
import { writeFiles } from '../../support/paths.js';
import { proxyFor } from '../../support/proxy.js';
import { startTemporal } from '../../support/temporal.js';

const CHASM = { 'history.enableChasm': true, 'history.enableCHASMSchedulerCreation': true };

/** A server for each of Temporal's two schedulers, as rows for `describe.each`. */
export async function startSchedulers() {
  const [usual, chasm] = await Promise.all([startTemporal(), startTemporal({ dynamicConfig: CHASM })]);
  afterAll(() => Promise.all([usual.stop(), chasm.stop()]));
  return [
    ['the default scheduler', usual],
    ['the CHASM scheduler', chasm],
  ] as const;
}

export const workflow = { type: 'report', taskQueue: ORDERS };
/** Its times are far ahead, so it never fires during a test. */
export const nightly = { cron: ['0 2 * * *'], startAt: '2090-01-01T00:00:00Z', workflow };
export const later = { ...nightly, cron: ['0 3 * * *'] };

export const did = (...actions) => ({ code: 0, actions });

/** A package that changes commit by commit, and reaches Temporal at `address`. */
export function packageAt(place, name = 'shop') {
  const home = tempDir();
  const ledger = join(home, 'ledger.json');
  const args = (...command) => [...command, repo.path, '--ledger', ledger, '-o', 'json'];
  const repo = {
    path: '',
    commit(schedules, spec = {}, workers = {}) {
      const sync = { ...temporalSync(place, workers, spec), metadata: { name, namespace: 'shop' } };
      const resources = Object.entries(schedules).map(([name, { annotations, ...spec }]) => ({
        apiVersion: sync.apiVersion,
        kind: 'TemporalSchedule',
        metadata: { name, annotations },
        spec,
      }));
      repo.path = tempDir({ 'all.yaml': [sync, ...resources].map((one) => JSON.stringify(one)).join('\n---\n') });
      return repo;
    },
    /** `actions` has the writes, and `reasons` the codes of the Schedules' items. Most tests run no worker, so `trouble` has the items about that. */
    async run(command = 'apply', env = {}) {
      const { code, stdout, stderr } = await cli(args(command), { env });
      if (!stdout) throw new Error(`No report, exit ${code}: ${stderr}`);
      const { schedules = [], actions, health } = JSON.parse(stdout);
      const items = schedules.flatMap(({ items }) => items);
      const trouble = items.filter(({ reason }) => /-(unpolled|stuck)$/.test(reason));
      const reasons = items
        .filter((item) => !trouble.includes(item))
        .map(({ reason }) => reason.replace('schedule-', ''));
      return {
        code,
        schedules,
        reasons,
        trouble,
        health: health.status,
        actions: actions.map(({ action }) => action.replace('-schedule', '')),
      };
    },
    spawn: () => spawnCli(args('apply')),
    ageReading: () => writeFiles(home, { 'ledger.json': withAgedReading(readFileSync(ledger, 'utf8')) }),
    remembered: () => Object.keys(JSON.parse(readFileSync(ledger, 'utf8')).schedules ?? {}),
  };
  return repo;
}

export async function setUp(temporal, context) {
  const ns = await temporal.namespace();
  const proxy = await proxyFor(context, ns.address);
  const place = { name: ns.name, address: proxy.address };
  const ref = { namespace: ns.name, scheduleId: 'nightly' };
  const read = () =>
    ns.service.describeSchedule(ref).then(
      ({ schedule }) => schedule,
      (error) => (error.code === 5 ? undefined : Promise.reject(error)),
    );
  const hour = async () => (await read())?.spec.structuredCalendar[0].hour[0].start;
  const createByHand = () =>
    ns.client.schedule.create({
      scheduleId: 'nightly',
      spec: { cronExpressions: ['0 9 * * *'], startAt: new Date(nightly.startAt) },
      action: { type: 'startWorkflow', workflowType: workflow.type, taskQueue: ORDERS },
    });
  async function editByHand(edit) {
    const schedule = await read();
    edit(schedule);
    await ns.service.updateSchedule({ ...ref, schedule, requestId: crypto.randomUUID() });
  }
  const handle = ns.client.schedule.getHandle('nightly');
  return { ns, proxy, place, repo: packageAt(place), read, hour, createByHand, editByHand, handle };
}
