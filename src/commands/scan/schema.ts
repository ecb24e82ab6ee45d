import * as z from 'zod';
import { commonReportSchema, itemSchema } from '../../core/report.js';
import { countField, listField, type Parsed, textField } from '../../core/schema-fields.js';

// What `scan -o json` prints. It is public, so fields are only ever added.

/** The most pressing first. */
export const STATES = [
  'unreadable',
  'current-unpolled',
  'near-cap',
  'abandoned',
  'leaking',
  'no-current',
  'serving',
] as const;

const deploymentSchema = z.object({
  name: textField('The Worker Deployment’s name.'),
  states: listField(z.enum(STATES), 'Every state that it is in, the most pressing first.'),
  message: textField('Why it is in those states. The wording may change.'),
  current: textField('The Current build.').optional(),
  manager: textField('The manager identity.').optional(),
  versions: countField('How many versions Temporal holds. Unset if that could not be read.').optional(),
  deletable: listField(z.string(), 'The builds that pruning would delete now.'),
  items: listField(itemSchema, 'The decision about each of its versions, with the reason.'),
});

const ownerField = textField('The identity of the package that has marked it.').optional();

const scheduleSchema = z.object({
  id: textField('The Schedule’s ID.'),
  workflowType: textField('The workflow type that it starts.').optional(),
  taskQueue: textField('The task queue of that workflow.').optional(),
  paused: z.boolean().optional().describe('Whether it is paused.'),
  owner: ownerField,
  error: textField('Why it could not be described. Then only its ID is known.').optional(),
});

const endpointSchema = z.object({
  name: textField('The Nexus endpoint’s name.'),
  taskQueue: textField('The task queue that its calls go to.'),
  owner: ownerField,
});

const namespaceSchema = z.object({
  name: textField('The Temporal namespace.'),
  access: z
    .enum(['read', 'denied', 'missing', 'failed'])
    .describe('Whether its Worker Deployments were listed, or why they were not.'),
  error: textField('What the server said, unless it was read.').optional(),
  mark: z
    .object({
      owner: ownerField,
      borrowers: listField(textField('A package’s identity.'), 'The other packages that declare it.').optional(),
    })
    .optional()
    .describe('Its owner mark: empty if it has none, and unset if the namespace could not be described.'),
  deployments: listField(deploymentSchema, 'Its Worker Deployments, by name.'),
  schedules: listField(scheduleSchema, 'Its Schedules, by ID. Unset if they were not listed.').optional(),
  schedulesError: textField('Why its Schedules could not be listed.').optional(),
  nexusEndpoints: listField(
    endpointSchema,
    'The Nexus endpoints that target it, by name. Unset if they were not listed.',
  ).optional(),
  nexusEndpointsError: textField('Why its Nexus endpoints could not be listed.').optional(),
});

export const scanSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  time: textField('When it ran, in RFC 3339.'),
  address: textField('The server that was scanned.'),
  connections: commonReportSchema.shape.connections,
  outcome: z
    .enum(['failed', 'findings', 'clean'])
    .describe(
      'It is `failed` if a read failed or no namespace was read. Otherwise it is `findings` if a deployment is leaking, is near its cap, is abandoned or has no pollers, and `clean` if none is.',
    ),
  maxVersions: countField('The cap on a deployment’s versions that was assumed.'),
  warnings: listField(z.string(), 'What is wrong with the server as a whole.'),
  namespaces: listField(namespaceSchema, 'The namespaces, by name.'),
});

export type State = (typeof STATES)[number];
export type ScannedDeployment = Parsed<typeof deploymentSchema>;
export type ScannedNamespace = Parsed<typeof namespaceSchema>;
export type Scan = Parsed<typeof scanSchema>;

/** Whether someone should look at a deployment in this state. */
export function isFinding(state: State): boolean {
  return state !== 'serving' && state !== 'no-current';
}
