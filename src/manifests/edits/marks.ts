import type { Strings } from '../../core/labels.js';
import { type Edit, edit, type Resource, valueAt } from '../krm/index.js';
import { FOR_GOOD, HELM_HOOK, HOOK, MARK, WAVE } from '../labels.js';
import type { CommonPackage } from '../sync/package.js';

const ANNOTATIONS = ['metadata', 'annotations'];
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const IGNORE_EXTRANEOUS = { [COMPARE_OPTIONS]: 'IgnoreExtraneous' };
const KEEPING = [
  'cli-utils.sigs.k8s.io/on-remove',
  'client.lifecycle.config.k8s.io/deletion',
  'kustomize.toolkit.fluxcd.io/prune',
  'helm.sh/resource-policy',
  HOOK,
  HELM_HOOK,
];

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

/** Whether some engine would not prune it, even without our marks. */
function isKeptByUser(annotations: Strings): boolean {
  return /(^|,)\s*(Prune|Delete)=/.test(annotations[SYNC_OPTIONS] ?? '') || KEEPING.some((key) => key in annotations);
}

/** Gives an object the `marks` that keep it. After a render in place only `MARK.keptFor` tells them from the user's own. */
export function keep(
  { intent }: CommonPackage,
  changes: Changes,
  resource: Resource,
  marks: (own: Strings) => Strings,
) {
  const { annotations } = changes.apply(resource);
  const before = annotations[MARK.keptFor];
  const isUsers = before === undefined ? isKeptByUser(annotations) : before === FOR_GOOD;
  changes.annotate(resource, { ...marks(annotations), [MARK.keptFor]: isUsers ? FOR_GOOD : intent.name });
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
