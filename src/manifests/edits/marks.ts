import type { Strings } from '../../core/labels.js';
import { type Edit, edit, type Mapping, type Resource, valueAt } from '../krm/index.js';
import { FOR_GOOD, HELM_HOOK, HOOK, MARK, WAVE } from '../labels.js';
import type { CommonPackage } from '../sync/package.js';

const ANNOTATIONS = ['metadata', 'annotations'];
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const IGNORE_EXTRANEOUS = { [COMPARE_OPTIONS]: 'IgnoreExtraneous' };
export const HELM_POLICY = 'helm.sh/resource-policy';
/** The marks with which some engine would not remove an object by itself. */
const KEEPING = Object.entries({
  [SYNC_OPTIONS]: /(^|,)\s*(Prune|Delete)=(false|confirm)/,
  'cli-utils.sigs.k8s.io/on-remove': /keep/,
  'client.lifecycle.config.k8s.io/deletion': /detach/,
  'kustomize.toolkit.fluxcd.io/prune': /disabled/i,
  'kustomize.toolkit.fluxcd.io/reconcile': /disabled/i,
  'kustomize.toolkit.fluxcd.io/ssa': /ignore/i,
  [HELM_POLICY]: /keep/i,
  [HOOK]: /./,
  [HELM_HOOK]: /./,
});

/** For Argo CD, kpt and Flux alike, whatever the `engine`: a wrong `engine` must not cost a draining version its pods. */
export function neverPrune(annotations: Strings): Strings {
  const including = (key: string, option: string, replaced: RegExp) => {
    const options = (annotations[key] ?? '').split(',').map((written) => written.trim());
    if (options.includes(option)) return annotations[key] ?? option;
    return [...options.filter((written) => written !== '' && !replaced.test(written)), option].join(',');
  };
  return {
    [SYNC_OPTIONS]: including(SYNC_OPTIONS, 'Prune=false', /^Prune=/),
    [COMPARE_OPTIONS]: including(COMPARE_OPTIONS, 'IgnoreExtraneous', /^IgnoreExtraneous$/),
    'cli-utils.sigs.k8s.io/on-remove': 'keep',
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  };
}

/**
 * For what running workflows need. Without a teardown nothing asks Temporal before an Application is deleted, so these
 * outlast that too, as they do under Helm and Flux. The user's own `Delete` option stands.
 */
export function neverRemove(annotations: Strings, isTornDown: boolean): Strings {
  const marks = neverPrune(annotations);
  const options = marks[SYNC_OPTIONS] ?? '';
  return isTornDown || /(^|,)\s*Delete=/.test(options)
    ? marks
    : { ...marks, [SYNC_OPTIONS]: `${options},Delete=false` };
}

export function outlastsApplication({ annotations }: Resource): boolean {
  return /(^|,)\s*Delete=false/.test(annotations[SYNC_OPTIONS] ?? '');
}

/** The reverse of `neverRemove`. */
export function withoutNeverRemove(annotations: Strings): Strings {
  const marks = neverRemove({}, false);
  const rest = Object.entries(annotations).flatMap(([key, value]) => {
    const ours = Object.hasOwn(marks, key) ? marks[key]?.split(',') : undefined;
    const left = ours ? value.split(',').filter((option) => !ours.includes(option.trim())) : [value];
    return left.length > 0 ? [[key, left.join(',')]] : [];
  });
  return Object.fromEntries(rest);
}

/** Flux reads labels too. Once an object has our marks, the user's can be seen only where they differ. */
export function isKeptByUser(annotations: Strings, labels: Mapping): boolean {
  const theirs = MARK.keptFor in annotations ? withoutNeverRemove(annotations) : annotations;
  return (
    annotations[MARK.keptFor] === FOR_GOOD ||
    KEEPING.some(([key, keeps]) => [theirs[key], labels[key]].some((value) => keeps.test(String(value ?? ''))))
  );
}

/** Gives an object the `marks` that keep it. */
export function keep(
  { intent }: CommonPackage,
  changes: Changes,
  resource: Resource,
  marks: (own: Strings) => Strings,
) {
  const { annotations, value } = changes.apply(resource);
  const keeper = isKeptByUser(annotations, value.metadata.labels ?? {}) ? FOR_GOOD : intent.name;
  changes.annotate(resource, { ...marks(annotations), [MARK.keptFor]: keeper });
}

/** As Argo CD reads it. */
export function waveOf({ annotations }: Resource): number {
  const written = [annotations[WAVE], annotations['helm.sh/hook-weight']].find((text) => /^[-+]?\d+$/.test(text ?? ''));
  return Number(written ?? 0);
}

/** Edits to the user's resources, gathered so that each is rewritten once. */
export class Changes {
  readonly #edits = new Map<Resource, Edit[]>();

  add(resource: Resource, ...edits: readonly Edit[]): void {
    if (edits.length > 0) this.#edits.set(resource, [...(this.#edits.get(resource) ?? []), ...edits]);
  }

  /** Sets annotations, and removes those given as undefined. */
  annotate(resource: Resource, annotations: Readonly<Record<string, string | undefined>>): void {
    const before = this.apply(resource).annotations;
    const changed = Object.entries(annotations).filter(([key, value]) => before[key] !== value);
    this.add(resource, ...changed.map(([key, value]): Edit => ({ op: 'set', path: [...ANNOTATIONS, key], value })));
  }

  apply(resource: Resource): Resource {
    const edited = edit(resource, this.#edits.get(resource) ?? []);
    if (edited === resource || Object.keys(edited.annotations).length > 0) return edited;
    return valueAt(edited.value, ANNOTATIONS) ? edit(edited, [{ op: 'delete', path: ANNOTATIONS }]) : edited;
  }
}
