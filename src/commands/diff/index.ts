import { describeProblem, InputError } from '../../core/problem.js';
import { type PreviewOptions, preview } from '../../engine/preview.js';
import type { Intent } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { perKind } from '../../kinds/registry.js';
import { ASSUMED_NAMESPACE } from '../../manifests/source/index.js';
import { type Format, formatAs } from '../../report/format.js';
import type { Style } from '../../report/terminal.js';
import { effectsOf } from './effects.js';
import { guardEffects, leavingEffects, offlineEffects } from './from-git.js';
import { diffMarkdown } from './markdown.js';
import { isRenamed } from './package-guards.js';
import { compareResources } from './resources.js';
import type { Diff } from './schema.js';
import { readSide, type SideOptions } from './side.js';
import { diffText } from './text.js';

const UNSEEN = {
  noTeardown:
    'Without teardown: true, deleting the Application cleans up nothing in Temporal: its versions and namespaces stay, with no Job to look after them.',
  plugin: 'If temporal-gitops still renders the package, that fails, because it has no TemporalSync.',
  renamed:
    'The TemporalSync is renamed or moved, so it forgets what it managed. Whatever the change also takes out of Git is not cleaned up.',
  offline: 'With --offline, effects are judged from Git alone. Live versions, traffic and workflows are unknown.',
  noLedger:
    'The ledger was not read, so earlier removals and rejected builds are unknown. Add --cluster or --ledger FILE to read it.',
  baseFailed: 'The plan for BASE has errors, so an effect that is due anyway may show as caused by the change.',
};

type Sides = Awaited<ReturnType<typeof readSides>>;

/** What a plan of that intent may look at. */
export type Access = (intent: Intent) => Promise<PreviewOptions>;

export async function readSides(base: string, head: string, options: SideOptions) {
  if (base === '-' && head === '-') throw new InputError({ message: 'Only one side can be standard input.' });
  const before = await readSide(base, options);
  const sides = { base: before, head: await readSide(head, options, base, before) };
  // The diff would be of another package than the one that is deployed, and call every build a first one.
  if ([...before.warnings, ...sides.head.warnings].includes(ASSUMED_NAMESPACE)) throw new InputError(ASSUMED_NAMESPACE);
  if (sides.base.exists || sides.head.exists) return { names: { base, head }, ...sides };
  throw new InputError(
    options.path === undefined
      ? { message: `Neither ${base} nor ${head} exists.`, mend: 'For Git revisions, give the package with --path.' }
      : { file: options.path, message: `is in neither ${base} nor ${head}.`, mend: 'Check the path, and commit it.' },
  );
}

/** What going from BASE to HEAD would do. With no `access`, it is judged from Git alone. */
export async function diff(sides: Sides, access: Access | undefined): Promise<Diff> {
  const { names, base, head } = sides;
  const { effects: expected, unseen, plan } = await expectedEffects(sides, access);
  // What a BASE that does not render had is unknown, so nothing can be said to be weaker.
  const guards = head.pkg && base.errors.length === 0 ? guardEffects(base.pkg, head.pkg) : [];
  const effects = [...expected, ...guards].toSorted((a, b) => Number(b.irreversible) - Number(a.irreversible));
  const { resources, folded } = compareResources(base, head);
  const lost = `${names.base} does not render, so every resource shows as added, and what it had is unknown`;
  const unrendered = base.errors.slice(0, 1).map((problem) => `${lost}: ${describeProblem(problem)}`);
  const failed = head.errors.length > 0 || plan?.outcome === 'failed';
  const changed = resources.length + folded > 0 || effects.some(({ cause }) => cause === 'change');
  return {
    format: 1,
    ...names,
    package: !base.exists ? 'added' : head.exists ? 'kept' : 'removed',
    outcome: failed ? 'failed' : changed ? 'changed' : 'unchanged',
    dryRun: (head.exists ? head : base).pkg?.intent.dryRun ?? false,
    problems: [
      ...head.errors.map((problem) => ({ level: 'error' as const, message: describeProblem(problem) })),
      ...head.warnings.map((problem) => ({ level: 'warning' as const, message: describeProblem(problem) })),
    ],
    effects,
    unseen: [...unrendered, ...unseen],
    resources,
    folded,
    plan,
  };
}

async function expectedEffects(
  { base, head }: Sides,
  access: Access | undefined,
): Promise<Pick<Diff, 'effects' | 'unseen' | 'plan'>> {
  const pkg = head.exists ? head.pkg : base.pkg;
  if (!pkg) {
    const isLeft = base.pkg !== undefined && head.errors.length === 0;
    return { effects: isLeft ? leavingEffects(base.pkg) : [], unseen: isLeft ? [UNSEEN.plugin] : [] };
  }
  const { intent } = pkg;
  const teardown = !head.exists;
  if (teardown && !intent.teardown) return { effects: leavingEffects(pkg), unseen: [UNSEEN.noTeardown] };
  const renamed = base.pkg && isRenamed(base.pkg.intent, intent) ? [UNSEEN.renamed] : [];
  const earlier = renamed.length > 0 ? undefined : base.pkg;
  if (!access) return { effects: offlineEffects(earlier, head.pkg), unseen: [...renamed, UNSEEN.offline] };

  const options = await access(intent);
  // What had no TemporalSync of this name has no ledger, so nothing can leave it.
  const assumed = earlier?.intent ?? (base.errors.length > 0 ? undefined : { ...intent, ...perKind(() => []) });
  const [plan, before] = await Promise.all([
    preview(intent, { ...options, base: assumed, teardown }),
    earlier &&
      preview(earlier.intent, { ...options, base: earlier.intent }).then((report) => ({ pkg: earlier, report })),
  ]);
  const unseen = [
    ...renamed,
    earlier && !options.ledger && UNSEEN.noLedger,
    before?.report.outcome === 'failed' && plan.outcome !== 'failed' && UNSEEN.baseFailed,
    ...plan.notes.map(({ reason, message }) => REASONS[reason].aboutInputs && message),
  ];
  return {
    plan,
    effects: effectsOf({ pkg, report: plan }, before),
    unseen: unseen.filter((line) => typeof line === 'string'),
  };
}

/** The whole diff, ending in a newline. */
export function formatDiff(result: Diff, format: Format, style: Style = {}): string {
  return formatAs(format, result, style, { text: diffText, markdown: diffMarkdown });
}
