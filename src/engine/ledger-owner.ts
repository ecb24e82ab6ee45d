// Two packages that shared a ledger would each delete what the other declares. So a ledger names its package.
import { randomBytes } from 'node:crypto';
import { shortHash } from '../core/hash.js';
import { partName } from '../core/names.js';
import { InputError } from '../core/problem.js';
import type { Intent, Kind, Ledger } from '../kinds/index.js';
import { KINDS, tableOf } from '../kinds/registry.js';

/** The package that wants to use a ledger. */
export interface LedgerUser {
  readonly intent: Intent;
  /** These two are the store's. */
  readonly file?: string | undefined;
  readonly source?: string | undefined;
  /** The UID of the intent's ConfigMap. */
  readonly intentUid?: string | undefined;
  /** What applied that ConfigMap, where that can be told. */
  readonly application?: string | undefined;
}

const nameOf = ({ namespace, name }: { readonly namespace: string; readonly name: string }) => `${namespace}/${name}`;

function keysOf(kind: Kind, intent: Intent): string[] {
  return (intent[kind.name] ?? []).map((spec) => kind.key(spec, intent));
}

function contentsOf(intent: Intent): string {
  return shortHash(
    JSON.stringify(KINDS.flatMap((kind) => keysOf(kind, intent).map((key) => kind.name + key)).sort()),
    12,
  );
}

/** The entries that still stand for something, and whether the intent declares each. */
function entriesOf(ledger: Ledger, intent: Intent) {
  return KINDS.flatMap((kind) => {
    const declared = new Set(keysOf(kind, intent));
    return Object.entries(tableOf(ledger, kind.name))
      .filter(([, entry]) => !(ledger.teardown && kind.stored.outlastsTeardown?.(entry) === false))
      .map(([key, entry]) => ({ kind, key, entry, isDeclared: declared.has(key) }));
  });
}

type Entries = ReturnType<typeof entriesOf>;

/**
 * Release 0.1.0 named no package, so its ledger is judged by its entries. Their owner marks tell, except for Cloud's,
 * which are hashed. With none, a file is another's if nothing that was in Git at its last pass is in this package.
 */
function looksForeign(entries: Entries, { intent, file }: LedgerUser): boolean {
  const marks = entries.flatMap(({ entry }) => {
    const isCloud = 'cloud' in entry || ('backend' in entry && entry.backend === 'cloud');
    return ('owner' in entry && !isCloud && entry.owner) || [];
  });
  if (marks.includes(intent.identity) || entries.every(({ isDeclared }) => isDeclared)) return false;
  if (marks.length > 0) return true;
  const wasInGit = entries.some(({ kind, entry }) => !('leftAt' in entry || kind.stored.isOutOfGit?.(entry)));
  return file !== undefined && wasInGit && !entries.some(({ isDeclared }) => isDeclared);
}

/** Throws if the ledger is another package's. One that holds nothing is anybody's. */
export function checkOwner(ledger: Ledger, user: LedgerUser): void {
  const { intent, file, source, intentUid, application } = user;
  const entries = entriesOf(ledger, intent);
  if (entries.length === 0) return;
  function refusal(field: string, message: string, mend: string): InputError {
    const where = file ?? `ConfigMap ${intent.namespace}/${partName(intent.name, 'ledger')}`;
    return new InputError({ file: where, field, message, mend });
  }
  const owner = ledger.package;
  const separate = `Give each package a ledger of its own${file === undefined ? ', by deleting this copy' : ''}.`;
  const rename = `${separate} If this one really is ${nameOf(intent)}’s, set the field to ${JSON.stringify({ namespace: intent.namespace, name: intent.name })}.`;
  if (owner && nameOf(owner) !== nameOf(intent))
    throw refusal('package', `The ledger belongs to the package ${nameOf(owner)}, not to ${nameOf(intent)}.`, rename);

  // A renamed Application, a moved directory or a new identity looks like another package, so it may remove nothing at first.
  const lacked = entries.find(({ isDeclared }) => !isDeclared)?.key;
  if (lacked === undefined || owner?.contents === contentsOf(intent)) return;
  const lacks = `which lacks ${lacked.split('|').filter(Boolean).join(' ')}`;
  const inTwoSteps = 'apply that change by itself, and remove things afterwards';
  if (application !== undefined && (ledger.application ?? application) !== application) {
    const message = `The ledger belongs to ${ledger.application}, but the intent was applied by ${application}, ${lacks}.`;
    const mend = `Give the two packages’ TemporalSyncs different names. If the Application was only renamed, ${inTwoSteps}.`;
    throw refusal('application', message, mend);
  }
  if (!owner && looksForeign(entries, user))
    throw refusal(
      'package',
      `The ledger’s entries are those of another package than ${nameOf(intent)}, ${lacks}.`,
      rename,
    );
  if (source !== undefined && (owner?.source ?? source) !== source) {
    const message = `The ledger belongs to the package at ${owner?.source}, not to the one at ${source}, ${lacks}.`;
    throw refusal('package.source', message, `${separate} If the package has only moved, ${inTwoSteps}.`);
  }
  // A cluster has room for one intent of a name, so there a new identity is the same package's.
  const isInstalled = file === undefined && intentUid !== undefined;
  if (!isInstalled && (owner?.identity ?? intent.identity) !== intent.identity) {
    const message = `The ledger belongs to the package with the identity ${owner?.identity}, not to ${intent.identity}, ${lacks}.`;
    throw refusal('package.identity', message, `${separate} If only spec.identity has changed, ${inTwoSteps}.`);
  }
}

/** The ledger as this package's. An intent that is not `isLatest`, such as a checkout's, only fills in what is missing. */
export function signed(ledger: Ledger, { intent, source, application }: LedgerUser, isLatest: boolean): Ledger {
  const { namespace, name, identity } = intent;
  const isNamed = ledger.package !== undefined && nameOf(ledger.package) === nameOf(intent);
  return {
    ...ledger,
    package:
      isNamed && !isLatest
        ? ledger.package
        : {
            namespace,
            name,
            identity,
            source: source ?? (isNamed ? ledger.package?.source : undefined),
            contents: contentsOf(intent),
          },
    application: (isLatest ? application : undefined) ?? ledger.application,
    installation: ledger.installation ?? randomBytes(6).toString('hex'),
  };
}

/** Whether two readings are of one package's one ledger. */
export function isSameLedger(one: Ledger, other: Ledger): boolean {
  const signature = ({ installation, package: owner }: Ledger) => [
    installation,
    owner && nameOf(owner),
    owner?.identity,
  ];
  return signature(one).join() === signature(other).join();
}
