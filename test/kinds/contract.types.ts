// Nothing runs this file. `npm run typecheck` fails if a line that is expected to be refused compiles.

import type { ObjectId } from '../../src/core/action.js';
import type { Fact } from '../../src/core/facts.js';
import type { Item as ScheduleItem } from '../../src/kinds/schedule/types.js';
import type { VersionRef } from '../../src/kinds/worker/deployment/facts.js';
import { atLeastOne } from '../../src/kinds/worker/pods/facts.js';
import type { Context, Item, Proof, Unproven } from '../../src/kinds/worker/types.js';

declare const context: Context;
declare const proof: Proof;
declare const version: VersionRef;
declare const object: ObjectId;
declare const step: Unproven;

const said = { reason: 'delete-drained', message: '' } as const;
const deletion = { type: 'delete-version', ...version, identity: '' } as const;

export const proofs: Item[] = [
  { ...said, action: { ...deletion, destructive: true }, proof },
  // @ts-expect-error A destructive action needs a proof.
  { ...said, action: { ...deletion, destructive: true } },
  // @ts-expect-error It cannot pass as harmless by leaving out the flag.
  { ...said, action: deletion },
  { ...step, proof },
  // @ts-expect-error Nor can a step that may hold one.
  step,
  { ...said, action: { type: 'scale', object, replicas: atLeastOne(2) } },
  // @ts-expect-error Scaling to zero is destructive.
  { ...said, action: { type: 'scale', object, replicas: 0 } },
];

export const ofAnotherKind: ScheduleItem[] = [
  { reason: 'schedule-create', message: '' },
  // @ts-expect-error The reason is a worker's.
  said,
  // @ts-expect-error The action is a worker's.
  { reason: 'schedule-create', message: '', action: { type: 'pause-controller', object } },
];

export const facts: Fact<number>[] = [
  context.look({ type: 'pinned', ...version }),
  // @ts-expect-error This read gives a list.
  context.look({ type: 'version', ...version }),
  // @ts-expect-error The read lacks its version.
  context.look({ type: 'pinned' }),
];
