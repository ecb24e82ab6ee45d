// A whole kind in one file: a `TemporalToy` is a colour, kept as a file in the directory that TOY_SHELF names.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { known } from '../../../src/core/facts.js';
import { GROUP } from '../../../src/core/labels.js';
import { checkProof, idleEvidence, showsGone } from '../../../src/core/proof.js';
import { about } from '../../../src/core/reason.js';
import { isKind } from '../../../src/manifests/krm/index.js';

const toySchema = z.object({ name: z.string(), colour: z.string() });

function plan(context, { key: name, spec, entry }) {
  const read = { type: 'toy', name };
  const fact = context.look(read);
  const decide = (reason, message, more = {}, edit = { entry: spec ?? entry }) => ({
    type: 'toy',
    id: name,
    items: [{ reason, message, ...more }],
    edits: [{ table: 'toys', key: name, ...edit }],
    summary: { name, colour: fact.value },
  });
  if (spec && !context.teardown) {
    if (fact.value === spec.colour) return decide('toy-in-sync', `It is ${spec.colour}.`);
    return decide('toy-paint', `Paints it ${spec.colour}.`, { action: { type: 'paint-toy', ...spec } });
  }
  if (fact.state === 'known') {
    const deletion = {
      action: { type: 'delete-toy', destructive: true, name },
      proof: [idleEvidence(read, name)],
      removes: read,
    };
    return decide('toy-delete', 'Throws it away.', context.removals ? deletion : {});
  }
  const proof = [showsGone(read, name, context.now)];
  const isGone = !checkProof(proof, context.look, context.now);
  return decide('toy-gone', 'It is not on the shelf.', {}, isGone ? { proof } : { entry });
}

export const toys = {
  name: 'toys',
  type: 'toy',
  dependsOn: ['namespaces'],
  reasons: {
    ...about('deploy', { 'toy-in-sync': ['keep', 'It has its colour.'], 'toy-paint': ['change', 'It is painted.'] }),
    ...about('removal', { 'toy-delete': ['delete', 'It left Git.'], 'toy-gone': ['keep', 'It is gone.'] }),
  },
  key: ({ name }) => name,
  entryFromBase: (spec) => spec,
  plan,
  manifest: {
    resourceKinds: ['TemporalToy'],
    fromGit({ resources }) {
      const declared = resources.filter((resource) => isKind(resource, GROUP, 'TemporalToy'));
      return { intent: { toys: declared.map(({ name, value }) => ({ name, colour: value.spec.colour })) } };
    },
    credentials: ({ toys }) => ({
      connections: [],
      secrets: toys.map(({ name }) => ({ name: `${name}-key`, required: true })),
    }),
  },
  stored: { entry: toySchema, decode: ({ parse }) => parse(z.object({ toys: z.array(toySchema).default([]) })) },
  report: {
    section: 'Every toy.',
    schema: toySchema.partial(),
    keyOf: ({ name }) => name,
    nameOf: ({ name }) => name,
    placeOf: () => ({ temporalNamespace: 'shelf' }),
    declaration: ({ name }) => ({ name, server: '', removal: 'It is thrown away.', removalDeletes: true }),
    describe: ({ colour }) => ({ title: 'on the shelf', facts: colour ? [colour] : [] }),
  },
  reads: { toy: {} },
  async backend() {
    const pathOf = ({ name }) => join(process.env.TOY_SHELF, name);
    return {
      read: async (read) =>
        existsSync(pathOf(read)) ? known(readFileSync(pathOf(read), 'utf8')) : { state: 'absent' },
      write: async (action) =>
        action.type === 'delete-toy' ? rmSync(pathOf(action)) : writeFileSync(pathOf(action), action.colour),
    };
  },
};
