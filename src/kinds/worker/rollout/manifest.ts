import { formatDuration } from '../../../core/duration.js';
import { valueAt } from '../../../manifests/krm/path.js';
import { problemAt } from '../../../manifests/krm/resource.js';
import type { Context } from '../../../manifests/sync/context.js';
import { isExactJson } from '../../../manifests/sync/fields.js';
import { didYouMean } from '../../../manifests/sync/validate.js';
import type { Entry } from '../manifest/policy.js';
import { fieldsOf } from '../manifest/schema.js';
import type { Routing } from '../types.js';
import type { Probe, Step } from './policy.js';
import type { ProbeFields } from './schema.js';
export function routingOf(context: Context, entry: Entry): Routing {
  const { rollout = {}, rollback = {} } = entry.fields;
  const steps = stepsOf(context, entry, 'rollout');
  const routing: Routing = {
    rollout: {
      strategy: rollout.strategy ?? 'AllAtOnce',
      steps,
      analysis: ((steps.length > 0 || rollout.analysis?.bake) && rollout.analysis) || undefined,
      group: rollout.group ?? undefined,
      approved: steps.some(({ approval }) => approval) ? rollout.approved : undefined,
      gate: probeOf(context, entry, 'gate'),
      check: probeOf(context, entry, 'check'),
      attempt: rollout.attempt ?? 1,
      retiredQueues: rollout.retiredQueues ?? [],
    },
    rollback: {
      strategy: rollback.strategy ?? 'AllAtOnce',
      steps: stepsOf(context, entry, 'rollback'),
      maxVersionAge: rollback.maxVersionAge,
    },
  };
  if (routing.rollout.strategy === 'Manual') return routing;
  if (routing.rollout.strategy === 'AllAtOnce' && entry.own.rollout?.check) {
    const mend = 'Set strategy: Progressive, or make it the gate.';
    context.warnings.push(entry.at(['rollout', 'check'], 'never runs, because the rollout has no steps.', mend));
  }
  if (!routing.rollout.analysis && entry.own.rollout?.analysis) {
    const mend = 'Set strategy: Progressive and add steps, or give it a bake.';
    context.warnings.push(entry.at(['rollout', 'analysis'], 'never runs, because the rollout has no steps.', mend));
  }
  // kustomize writes a bare `analysis:` as null.
  const inherited = fieldsOf(context).defaults?.rollout?.analysis;
  if (steps.length > 0 && rollout.analysis === null && !inherited) {
    const message = 'is null, so nothing judges the build during its steps.';
    context.warnings.push(
      entry.at(['rollout', 'analysis'], message, 'Write {} for the default analysis, or remove it.'),
    );
  }
  if (entry.own.rollout?.approved !== undefined && routing.rollout.approved === undefined) {
    const mend = 'Set approval: true on a step, or remove it.';
    context.warnings.push(entry.at(['rollout', 'approved'], 'has no effect, because no step needs an approval.', mend));
  }
  const [forth, back] = [lengthOf(routing.rollout.steps), lengthOf(routing.rollback.steps)];
  if (back > forth && rollback.maxVersionAge !== 0) {
    const message = `makes a rollback (${formatDuration(back)}) slower than a rollout (${formatDuration(forth)}).`;
    context.warnings.push(entry.at(['rollback', 'steps'], message, 'Shorten the pauses, or use AllAtOnce.'));
  }
  return routing;
}

function lengthOf(steps: readonly Step[]): number {
  return steps.reduce((sum, step) => sum + step.pauseDuration, 0);
}

function stepsOf({ problems, warnings }: Context, { own, fields, at }: Entry, which: 'rollout' | 'rollback'): Step[] {
  const { strategy, steps = [] } = fields[which] ?? {};
  if (strategy === 'Progressive') {
    const mend = 'Add steps, such as [{rampPercentage: 10, pauseDuration: 5m}].';
    if (steps.length === 0) problems.push(at([which, 'strategy'], 'is Progressive, but there are no steps.', mend));
    return steps.map((step) => ({
      ...step,
      pauseDuration: step.pauseDuration ?? 0,
      approval: ('approval' in step && step.approval === true) || undefined,
    }));
  }
  // Inherited steps are no surprise to an entry that picks another strategy.
  const isInherited = own[which]?.steps === undefined && strategy !== undefined;
  if (steps.length > 0 && !isInherited && fields.rollout?.strategy !== 'Manual') {
    const message = `are ignored, because the strategy is ${strategy ?? 'AllAtOnce'}.`;
    warnings.push(at([which, 'steps'], message, 'Set strategy: Progressive, or remove them.'));
  }
  return [];
}

function probeOf(context: Context, entry: Entry, which: 'gate' | 'check'): Probe | undefined {
  const fields: ProbeFields | null | undefined = entry.fields.rollout?.[which];
  if (!fields) return undefined;
  const { inputFrom: { configMapKeyRef, secretKeyRef } = {}, ...probe } = fields;
  if (secretKeyRef) return { ...probe, inputFrom: { kind: 'Secret', ...secretKeyRef } };
  if (!configMapKeyRef) return probe;
  const configMap = context.find('ConfigMap', configMapKeyRef.name);
  if (!configMap) return { ...probe, inputFrom: { kind: 'ConfigMap', ...configMapKeyRef } };

  // Inlined, because the ConfigMap may be a template that is only applied as per-version copies.
  const { key } = configMapKeyRef;
  const text = valueAt(configMap.value, ['data', key]);
  if (typeof text !== 'string') {
    const mend = didYouMean(key, Object.keys(configMap.value.data ?? {})) ?? 'Add it, holding JSON.';
    const path = ['rollout', which, 'inputFrom', 'configMapKeyRef', 'key'];
    context.problems.push(entry.at(path, `is not in the data of ConfigMap ${configMap.name}.`, mend));
    return probe;
  }
  const input = parseJson(text);
  if (input === undefined || !isExactJson(input)) {
    const mend = 'Make it JSON, with very large numbers in quotes.';
    context.problems.push(
      problemAt(
        configMap,
        ['data', key],
        `cannot be the input of a ${which}, because it is not JSON or holds a number too large for JSON.`,
        mend,
      ),
    );
  }
  return { ...probe, input };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
