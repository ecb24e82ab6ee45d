// A whole kind in one file: a `TemporalToy` is a colour, kept as a file in the directory that TOY_SHELF names.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Destructive } from '../../../src/core/action.js';
import type { ContextOf } from '../../../src/core/context.js';
import { known } from '../../../src/core/facts.js';
import type { ItemOf } from '../../../src/core/item.js';
import type { Row } from '../../../src/core/kind.js';
import type { KindTypes } from '../../../src/core/kind-types.js';
import { GROUP } from '../../../src/core/labels.js';
import type { LedgerEditOf } from '../../../src/core/ledger.js';
import type { SubjectPlanOf } from '../../../src/core/plan.js';
import { checkProof, idleEvidence, showsGone } from '../../../src/core/proof.js';
import { about } from '../../../src/core/reason.js';
import type { KindOf } from '../../../src/kinds/kind.js';
import { isKind } from '../../../src/manifests/krm/index.js';
import { validate } from '../../../src/manifests/sync/validate.js';

const toySchema = z.object({ name: z.string(), colour: z.string() });
const summarySchema = toySchema.partial({ colour: true });
type Toy = z.infer<typeof toySchema>;

const reasons = {
  ...about('deploy', { 'toy-in-sync': ['keep', 'It has its colour.'], 'toy-paint': ['change', 'It is painted.'] }),
  ...about('removal', { 'toy-delete': ['delete', 'It left Git.'], 'toy-gone': ['keep', 'It is gone.'] }),
};

interface ToyTypes extends KindTypes {
  readonly name: 'toys';
  readonly type: 'toy';
  readonly spec: Toy;
  readonly entry: Toy;
  readonly summary: z.infer<typeof summarySchema>;
  readonly intent: { readonly toys: readonly Toy[] };
  readonly reads: { toy: { ask: { readonly name: string }; gives: string } };
  readonly action:
    | ({ readonly type: 'paint-toy' } & Toy)
    | ({ readonly type: 'delete-toy'; readonly name: string } & Destructive);
  readonly reason: keyof typeof reasons;
}

function plan(context: ContextOf<ToyTypes>, { key: name, spec, entry }: Row<ToyTypes>): SubjectPlanOf<ToyTypes> {
  const read = { type: 'toy', name } as const;
  const fact = context.look(read);
  const colour = fact.state === 'known' ? fact.value : undefined;
  const decide = (
    item: ItemOf<ToyTypes>,
    edit: Partial<LedgerEditOf<ToyTypes>> = { entry: spec ?? entry },
  ): SubjectPlanOf<ToyTypes> => ({
    type: 'toy',
    id: name,
    items: [item],
    edits: [{ table: 'toys', key: name, ...edit }],
    summary: { name, colour },
  });
  if (spec && !context.teardown) {
    if (colour === spec.colour) return decide({ reason: 'toy-in-sync', message: `It is ${colour}.` });
    return decide({
      reason: 'toy-paint',
      message: `Paints it ${spec.colour}.`,
      action: { type: 'paint-toy', ...spec },
    });
  }
  if (colour !== undefined) {
    const action = context.removals ? ({ type: 'delete-toy', destructive: true, name } as const) : undefined;
    return decide({
      reason: 'toy-delete',
      message: 'Throws it away.',
      action,
      proof: [idleEvidence(read, name)],
      removes: read,
    });
  }
  const proof = [showsGone(read, name, context.now)];
  const isGone = !checkProof(proof, context.look, context.now);
  return decide({ reason: 'toy-gone', message: 'It is not on the shelf.' }, isGone ? { proof } : { entry });
}

export const toys: KindOf<ToyTypes> = {
  name: 'toys',
  type: 'toy',
  dependsOn: ['namespaces'],
  reasons,
  key: ({ name }) => name,
  entryFromBase: (spec) => spec,
  plan,
  manifest: {
    resourceKinds: ['TemporalToy'],
    fromGit({ resources, problems }) {
      const toys = resources
        .filter((resource) => isKind(resource, GROUP, 'TemporalToy'))
        .flatMap((resource) => {
          const spec = validate(toySchema.pick({ colour: true }), resource, ['spec'], problems);
          return spec ? { name: resource.name, ...spec } : [];
        });
      return { intent: { toys } };
    },
    credentials: ({ toys }) => ({
      connections: [],
      secrets: toys.map(({ name }) => ({ name: `${name}-key`, required: true })),
    }),
  },
  stored: { entry: toySchema, decode: ({ parse }) => parse(z.object({ toys: z.array(toySchema).default([]) })) },
  report: {
    section: 'Every toy.',
    schema: summarySchema,
    keyOf: ({ name }) => name,
    nameOf: ({ name }) => name,
    placeOf: () => ({ temporalNamespace: 'shelf' }),
    declaration: ({ name }) => ({ name, server: '', removal: 'It is thrown away.', removalDeletes: true }),
    describe: ({ colour }) => ({ title: 'on the shelf', facts: colour ? [colour] : [] }),
  },
  reads: { toy: {} },
  async backend() {
    const pathOf = ({ name }: { readonly name: string }) => join(process.env.TOY_SHELF ?? '', name);
    return {
      read: async (read) =>
        existsSync(pathOf(read)) ? known(readFileSync(pathOf(read), 'utf8')) : { state: 'absent' },
      write: async (action) =>
        action.type === 'delete-toy' ? rmSync(pathOf(action)) : writeFileSync(pathOf(action), action.colour),
    };
  },
};
