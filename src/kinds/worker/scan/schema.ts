// Public: a Worker Deployment as `scan -o json` prints it.
import * as z from 'zod';
import { itemSchemaWith } from '../../../core/report.js';
import { countField, listField, type Parsed, textField } from '../../../core/schema-fields.js';
import { versionSchema } from '../report-fields.js';

/** The most pressing first. */
export const STATES = [
  'unreadable',
  'current-unpolled',
  'stranded',
  'unversioned-idle',
  'near-cap',
  'abandoned',
  'leaking',
  'no-current',
  'serving',
] as const;

export const scannedDeploymentSchema = z.object({
  name: textField('The Worker Deployment’s name.'),
  states: listField(z.enum(STATES), 'Every state that it is in, the most pressing first.'),
  message: textField('Why it is in those states. The wording may change.'),
  current: textField('The Current build.').optional(),
  manager: textField('The manager identity.').optional(),
  versions: countField('How many versions Temporal holds. Unset if that could not be read.').optional(),
  deletable: listField(z.string(), 'The builds that pruning would delete now.'),
  items: listField(itemSchemaWith(versionSchema.shape), 'The decision about each of its versions, with the reason.'),
});

export type State = (typeof STATES)[number];
export type ScannedDeployment = Parsed<typeof scannedDeploymentSchema>;

/** Whether anything runs a deployment's work. */
export interface Activity {
  readonly state: Exclude<State, 'leaking' | 'near-cap' | 'stranded'>;
  /** Empty if there is nothing to explain. */
  readonly message: string;
}

/** Whether someone should look at a deployment in this state. */
export function isFinding(state: State): boolean {
  return state !== 'serving' && state !== 'no-current';
}
