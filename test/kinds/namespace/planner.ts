import { ledgerKey } from '../../../src/core/ledger.js';
import { plan as planAll } from '../../../src/engine/plan/index.js';
import { applyEdits, decodeLedger, EMPTY_LEDGER, encodeLedger } from '../../../src/stored/ledger.js';

export const NOW = Date.parse('2026-06-01T00:00:00Z');
export const US = 'temporal-gitops/apps/shop';
export const SERVER = 'temporal.test:7233';
export const CLOUD = 'cloud.test:443';
export const ABSENT = { state: 'absent' };
export const FAILED = { state: 'failed', error: 'no route' };

/** A live object with these fields as its marks. `policy: undefined` gives the marks of 0.1.0. */
export function withMarks(fields) {
  const { owner, creation, borrowedFrom, borrowers, installation, leftAt, policy: _, ...live } = fields;
  const policy = 'policy' in fields || !owner || borrowedFrom ? fields.policy : 'delete.created';
  const marks = {
    owner,
    creation,
    policy,
    borrowers,
    installation,
    'borrowed-from': borrowedFrom,
    'left-at': leftAt?.toString(),
  };
  return { ...live, marks: JSON.parse(JSON.stringify(marks)) };
}

export function intentOf(fields = {}) {
  return {
    identity: US,
    sweepInterval: 300_000,
    connections: [{ name: 'default', hostPort: SERVER }],
    cloud: { hostPort: CLOUD },
    workers: [],
    orphans: [],
    namespaces: [],
    namespaceDeletion: { maxDeletes: 1, deleteAfter: 0 },
    ...fields,
  };
}

/**
 * Plans once. `facts` is keyed by a read's type, and holds a value, a fact, or a function of the read that gives either.
 * `entries` in the result have been through the ledger's stored format.
 */
export function plan({ git = [], entries = [], workers = {}, facts = {}, intent = {}, now = NOW, ...circumstances }) {
  const namespaces = Object.fromEntries(entries.map((entry) => [ledgerKey(entry.server, entry.name), entry]));
  const ledger = { ...EMPTY_LEDGER, namespaces, workers };
  const all = {
    'namespace-work': { runningWorkflows: 0, schedules: 0 },
    'namespace-activities': 0,
    'namespace-history': {},
    deployments: [],
    ...facts,
  };
  function get(key: string) {
    const read = JSON.parse(key);
    const given = typeof all[read.type] === 'function' ? all[read.type](read) : (all[read.type] ?? ABSENT);
    return ['absent', 'failed', 'unread'].includes(given.state) && !given.failure
      ? given
      : { state: 'known', value: given };
  }
  const options = { only: 'namespaces', ...circumstances };
  const { subjects } = planAll(intentOf({ namespaces: git, ...intent }), { get }, ledger, now, options);
  const items = subjects.flatMap((subject) => subject.items);
  const edited = applyEdits(
    ledger,
    subjects.flatMap((subject) => subject.edits),
  );
  return {
    items,
    reasons: items.map(({ reason }) => reason.replace('namespace-', '')),
    actions: items.flatMap(({ action }) => action ?? []),
    summaries: subjects.map(({ summary }) => summary),
    entries: Object.values(decodeLedger(encodeLedger(edited), 'ledger').namespaces),
  };
}
