import type { Intent } from '../../core/intent.js';
import { describeProblem, InputError } from '../../core/problem.js';
import type { PreviewOptions } from '../../engine/preview.js';
import { REASONS } from '../../kinds/reasons.js';
import { perKind } from '../../kinds/registry.js';
import { type Format, type Style, toJson } from '../../report/index.js';
import { effectsOf } from './effects.js';
import { diffMarkdown } from './markdown.js';
import { compareResources } from './resources.js';
import type { Diff } from './schema.js';
import { readSide, type Side, type SideOptions } from './side.js';
import { diffText } from './text.js';

interface Sides {
  readonly names: { readonly base: string; readonly head: string };
  readonly base: Side;
  readonly head: Side;
}

/** What a plan of that intent may look at. */
export type Access = (intent: Intent) => Promise<PreviewOptions>;

export async function readSides(base: string, head: string, options: SideOptions): Promise<Sides> {
  if (base === '-' && head === '-') throw new InputError({ message: 'Only one side can be standard input.' });
  const sides = { base: await readSide(base, 'base', options), head: await readSide(head, 'head', options) };
  if (sides.base.exists || sides.head.exists) return { names: { base, head }, ...sides };
  throw new InputError(
    options.path === undefined
      ? { message: `Neither ${base} nor ${head} exists.`, mend: 'For Git revisions, give the package with --path.' }
      : { file: options.path, message: `is in neither ${base} nor ${head}.`, mend: 'Check the path, and commit it.' },
  );
}

/** What going from BASE to HEAD would do. With no `access`, only to the resources. */
export async function diff(sides: Sides, access: Access | undefined): Promise<Diff> {
  const { names, base, head } = sides;
  const { effects, unseen, plan } = await liveEffects(sides, access);
  const { resources, folded } = compareResources(base, head);
  const failed = head.errors.length > 0 || plan?.outcome === 'failed';
  const changed = resources.length + folded > 0 || effects.some(({ cause }) => cause === 'change');
  return {
    format: 1,
    ...names,
    package: !base.exists ? 'added' : head.exists ? 'kept' : 'removed',
    outcome: failed ? 'failed' : changed ? 'changed' : 'unchanged',
    dryRun: (head.exists ? head : base).intent?.dryRun ?? false,
    problems: [
      ...head.errors.map((problem) => ({ level: 'error' as const, message: describeProblem(problem) })),
      ...head.warnings.map((problem) => ({ level: 'warning' as const, message: describeProblem(problem) })),
    ],
    effects,
    unseen: [...unrendered(sides), ...unseen],
    resources,
    folded,
    plan,
  };
}

function unrendered({ names, base: { errors } }: Sides): string[] {
  return errors.slice(0, 1).map((problem) => {
    const lost = 'so every resource shows as added, and what it had is unknown';
    return `${names.base} does not render, ${lost}: ${describeProblem(problem)}`;
  });
}

async function liveEffects(
  { base, head }: Sides,
  access: Access | undefined,
): Promise<Pick<Diff, 'effects' | 'unseen' | 'plan'>> {
  const without = (...unseen: string[]) => ({ effects: [], unseen });
  const intent = head.exists ? head.intent : base.intent;
  if (!intent) return without();
  const teardown = !head.exists;
  if (teardown && !intent.teardown) {
    return without(
      'Without teardown: true, deleting the Application cleans up nothing in Temporal: its versions and namespaces stay, with no Job to look after them.',
    );
  }
  if (!access)
    return without('With --offline only resources are compared. The change may still delete versions or namespaces.');

  const [{ preview }, options] = await Promise.all([import('../../engine/preview.js'), access(intent)]);
  const isRenamed = base.intent && (base.intent.name !== intent.name || base.intent.namespace !== intent.namespace);
  const earlier = isRenamed ? undefined : base.intent;
  // What had no TemporalSync of this name has no ledger, so nothing can leave it.
  const assumed = earlier ?? (base.errors.length > 0 ? undefined : { ...intent, ...perKind(() => []) });
  const [plan, before] = await Promise.all([
    preview(intent, { ...options, base: assumed, teardown }),
    earlier && preview(earlier, { ...options, base: earlier }).then((report) => ({ intent: earlier, report })),
  ]);
  const unseen = [
    isRenamed &&
      'The TemporalSync is renamed or moved, so it starts a new ledger: what the change also takes out of Git is not cleaned up.',
    earlier &&
      !options.ledger &&
      'The ledger was not read, so removals are taken from BASE. Earlier removals and rejected builds are unknown. Give --cluster or --ledger FILE.',
    before?.report.outcome === 'failed' &&
      plan.outcome !== 'failed' &&
      'The plan for BASE has errors, so an effect that is due anyway may show as caused by the change.',
    ...plan.notes.map(({ reason, message }) => REASONS[reason].aboutInputs && message),
  ];
  return {
    plan,
    effects: effectsOf({ intent, report: plan }, before),
    unseen: unseen.filter((line) => typeof line === 'string'),
  };
}

/** The whole diff, ending in a newline. */
export function formatDiff(result: Diff, format: Format, style: Style = {}): string {
  switch (format) {
    case 'text':
      return diffText(result, style);
    case 'json':
      return `${toJson(result, 2)}\n`;
    case 'markdown':
      return diffMarkdown(result);
  }
}
