import { describeProblem, InputError, type Problem } from '../../core/problem.js';
import { count, listed } from '../../core/words.js';
import type { Package } from '../../kinds/index.js';
import type { Wanted } from '../../kinds/worker/restored/backend/versions.js';
import { buildsIn, objectsOfBuild } from '../../kinds/worker/restored/capture.js';
import type { ManagedWorker } from '../../kinds/worker/types.js';
import type { Resource } from '../../manifests/krm/index.js';
import { readIntent } from '../../manifests/package/read.js';
import { type History, MOST_COMMITS } from '../../manifests/source/git-history.js';

/** How many of the commits that have a build's tag are tried before the one that Temporal records. */
const BEFORE_RECORDED = 25;
/** kustomize and Helm run beside each other. */
const AT_ONCE = 4;

export interface Found {
  readonly objects: readonly Resource[];
  /** As in "from …". */
  readonly from: string;
}

const short = (commit: string) => commit.slice(0, 10);

/**
 * Finds the newest commit that renders a build. That has its last size and any hotfix, whereas Temporal records the first.
 * Each commit is rendered to be sure, so the likely ones go first.
 */
export async function findInHistory(
  history: History,
  now: ManagedWorker<Resource>,
  { buildId, source }: Wanted,
): Promise<Found> {
  const tag = buildId.replace(/-[\da-f]{10}$/, '');
  // A long one may be the start of a digest, or of a longer tag.
  const tagged = await history.mentioning(tag, tag.length < 12);
  const named = tag === buildId ? tagged : await history.mentioning(buildId, false);
  const recorded = source?.commit !== undefined && (await history.has(source.commit)) ? [source.commit] : [];
  // If the recorded commit renders another build, the flags are at fault, and every commit would.
  const rest = recorded.length > 0 ? [] : history.commits;
  const order = [...new Set([...named, ...tagged.slice(0, BEFORE_RECORDED), ...recorded, ...tagged, ...rest])];

  const seen = new Map<string, readonly string[] | Problem>();
  async function render(commit: string): Promise<Package | undefined> {
    try {
      const loaded = await history.load(commit);
      const pkg = loaded && readIntent(loaded.resources, { namespace: loaded.namespace, isPast: true });
      seen.set(commit, pkg ? buildsIn(pkg, now) : []);
      return pkg;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      seen.set(commit, error.problems[0] ?? []);
      return undefined;
    }
  }
  for (let start = 0, size = 1; start < order.length; start += size, size = AT_ONCE) {
    const commits = order.slice(start, start + size);
    for (const [index, pkg] of (await Promise.all(commits.map(render))).entries()) {
      const objects = pkg ? objectsOfBuild(pkg, now, buildId) : [];
      if (objects.length > 0) return { objects, from: `commit ${short(commits[index] ?? '')}` };
    }
  }
  const what = `Build ${buildId} of worker ${now.worker.key} was not found, so nothing was written.`;
  const { message, mend } = whyNotFound(history, { buildId, source }, tag, seen, recorded[0]);
  throw new InputError({ message: `${what} ${message}`, mend });
}

function whyNotFound(
  history: History,
  { buildId, source }: Wanted,
  tag: string,
  seen: ReadonlyMap<string, readonly string[] | Problem>,
  recorded: string | undefined,
): Pick<Problem, 'message' | 'mend'> {
  const images = source?.images?.length ? ` It ran ${listed(source.images)}.` : '';
  const flags = `Give --build with the --namespace, --values, --set, --image and other flags that it was deployed with, or copy its live objects with --cluster.${images}`;
  const outcome = recorded === undefined ? undefined : seen.get(recorded);
  if (recorded !== undefined && outcome) {
    const result =
      'message' in outcome
        ? `does not render: ${describeProblem(outcome)}`
        : outcome.length > 0
          ? `renders another build ID: ${listed(outcome)}.`
          : 'does not have this worker at this path.';
    return { message: `Temporal records commit ${short(recorded)} for it, which ${result}`, mend: flags };
  }
  if (history.isShallow)
    return { message: 'This is a shallow clone.', mend: 'Run "git fetch --unshallow", and try again.' };
  if (source?.commit !== undefined) {
    const message = `Temporal records commit ${source.commit} for it, which this clone does not have.`;
    return { message, mend: `Fetch that commit, or copy the live objects with --cluster.${images}` };
  }
  const outcomes = [...seen.values()];
  const alike = new Set(
    outcomes.flatMap((one) => ('message' in one ? [] : one.filter((id) => id.startsWith(`${tag}-`)))),
  );
  const faults = outcomes.flatMap((one) => ('message' in one ? one : []));
  const message = [
    `None of the ${seen.size >= MOST_COMMITS ? 'last ' : ''}${count(seen.size, 'commit')} that changed the package renders it.`,
    alike.size > 0 && `Its tag gives another build ID: ${listed([...alike])}.`,
    faults[0] && `${faults.length} of them did not render, such as ${describeProblem(faults[0])}`,
  ];
  const mend =
    alike.size > 0 && tag === buildId
      ? 'Give --build the whole build ID, since only Temporal can expand a tag.'
      : flags;
  return { message: message.filter(Boolean).join(' '), mend };
}
