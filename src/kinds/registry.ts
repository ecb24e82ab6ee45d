import type { LedgerOf } from '../core/ledger.js';
import type { AllTypes, Intent, Kind, KindName, Report, Reported, SubjectPlan } from './index.js';
import * as listed from './index.js';

const ALL = Object.values(listed) as unknown as readonly Kind[];

export function kindNamed(name: string): Kind {
  return ALL.find((kind) => kind.name === name) as Kind;
}

export function kindOfPlan({ type }: SubjectPlan): Kind {
  return ALL.find((kind) => kind.type === type) as Kind;
}

function withDependencies(kind: Kind): Kind[] {
  return [...kind.dependsOn.map(kindNamed).flatMap(withDependencies), kind];
}

/** Each kind after those that it depends on. */
export const CREATION_ORDER: readonly Kind[] = [...new Set(ALL.flatMap(withDependencies))];

/** In the order of a report, which has the containers last. */
export const KINDS: readonly Kind[] = CREATION_ORDER.toSorted(
  (a, b) => Number(!!a.pass?.isContainer) - Number(!!b.pass?.isContainer),
);

/** An object with a field for each kind. */
export function perKind<T>(make: (kind: Kind) => T): Record<KindName, T> {
  return Object.fromEntries(KINDS.map((kind) => [kind.name, make(kind)])) as Record<KindName, T>;
}

/** Every row of a report. One that an earlier release stored may lack a section. */
export function reportedRows(report: Partial<Pick<Report, KindName>>): { kind: Kind; name: string; row: Reported }[] {
  return KINDS.flatMap((kind) =>
    (report[kind.name] ?? []).map((row) => ({ kind, name: kind.report.nameOf(row), row })),
  );
}

export function tableOf(ledger: LedgerOf<AllTypes>, name: KindName): Readonly<Record<string, AllTypes['entry']>> {
  return ledger[name];
}

export function hasWatcher(intent: Intent): boolean {
  return !intent.dryRun && KINDS.some(({ pass }) => pass?.watch?.isPossible(intent));
}

export const IN_CLUSTER = KINDS.find(({ inCluster }) => inCluster)?.inCluster as NonNullable<Kind['inCluster']>;
