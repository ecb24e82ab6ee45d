// The annotations that say who owns something in Temporal, and what leaving Git does to it.

import { CLOUD_GROUP, GROUP, NAMESPACE_ANNOTATION as KEY } from '../../core/labels.js';
import type { DeletionPolicy } from '../../core/ownership.js';
import type { Problem } from '../../core/problem.js';
import { problemAt, type Resource } from '../krm/index.js';
import { MARK } from '../labels.js';
import { didYouMean } from './validate.js';

/** From kustomize's `commonAnnotations`, and from an in-place render. */
export const HARMLESS: readonly string[] = [MARK.worker, MARK.template];

export function annotationProblem(resource: Resource, key: string, message: string, mend: string): Problem {
  return problemAt(resource, ['metadata', 'annotations', key], message, mend);
}

/** The cloud-operator takes a policy's key and value in any letter case, and so do we. */
export function readPolicy(resource: Resource, problems: Problem[]): DeletionPolicy | undefined {
  let policy: DeletionPolicy | undefined;
  for (const [key, written] of Object.entries(resource.annotations)) {
    if (!isPolicyKey(key)) continue;
    const value = written.toLowerCase();
    if (value !== 'delete' && value !== 'retain') {
      problems.push(annotationProblem(resource, key, 'is not a deletion policy.', 'Use delete, or retain.'));
    } else if (policy !== undefined && policy !== value) {
      problems.push(annotationProblem(resource, key, 'contradicts another deletion policy.', 'Keep one of them.'));
    } else {
      policy = value;
    }
  }
  return policy;
}

function isPolicyKey(key: string): boolean {
  return key.toLowerCase() === KEY.policy || key.toLowerCase() === KEY.cloudPolicy;
}

export function readTakeOver(resource: Resource, problems: Problem[]): string | undefined {
  const glob = resource.annotations[KEY.takeOverFrom]?.trim();
  if (glob !== '') return glob;
  const mend = 'Give the identity of the package that owns it, such as temporal-gitops/shop/shop.';
  problems.push(annotationProblem(resource, KEY.takeOverFrom, 'is empty.', mend));
  return undefined;
}

/** A mistyped key must not pass: a lost `retain` is a delete. */
export function checkAnnotationKeys(resource: Resource, known: readonly string[], problems: Problem[]): void {
  for (const key of Object.keys(resource.annotations)) {
    if (known.includes(key) || isPolicyKey(key) || HARMLESS.includes(key)) continue;
    const [group, name = group] = key.toLowerCase().split('/');
    const nearPolicy = /^deletion-?policy$/.test(name ?? '') && (group === name || group?.includes('temporal'));
    if (group !== GROUP && group !== CLOUD_GROUP && !nearPolicy) continue;
    const mend =
      key === KEY.connection
        ? 'Set spec.connection instead.'
        : (didYouMean(key, known) ?? `Remove it. The annotations here are ${known.join(', ')}.`);
    problems.push(annotationProblem(resource, key, 'is not an annotation that temporal-gitops can honour.', mend));
  }
}
