import * as z from 'zod';
import { countField, listField, type Parsed, textField } from '../../core/schema-fields.js';
import { scannedEndpointSchema } from '../../kinds/nexus-endpoint/scan.js';
import { scannedOwnerField } from '../../kinds/owned/summary.js';
import { commonReportSchema } from '../../kinds/report.js';
import { scannedScheduleSchema } from '../../kinds/schedule/scan.js';
import { scannedDeploymentSchema } from '../../kinds/worker/scan/schema.js';

// What `scan -o json` prints. It is public, so fields are only ever added.

const namespaceSchema = z.object({
  name: textField('The Temporal namespace.'),
  access: z
    .enum(['read', 'denied', 'missing', 'failed'])
    .describe('Whether its Worker Deployments were listed, or why they were not.'),
  error: textField('What the server said, unless it was read.').optional(),
  mark: z
    .object({
      owner: scannedOwnerField,
      borrowers: listField(textField('A package’s identity.'), 'The other packages that declare it.').optional(),
    })
    .optional()
    .describe('Its owner mark: empty if it has none, and unset if the namespace could not be described.'),
  deployments: listField(scannedDeploymentSchema, 'Its Worker Deployments, by name.'),
  schedules: listField(scannedScheduleSchema, 'Its Schedules, by ID. Unset if they were not listed.').optional(),
  schedulesError: textField('Why its Schedules could not be listed.').optional(),
  nexusEndpoints: listField(
    scannedEndpointSchema,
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
      'It is `failed` if a read failed or no namespace was read. Otherwise it is `findings` if a deployment is in any state other than `serving` or `no-current`, and `clean` if none is.',
    ),
  maxVersions: countField('The cap on a deployment’s versions that was assumed.'),
  warnings: listField(z.string(), 'What is wrong with the server as a whole.'),
  namespaces: listField(namespaceSchema, 'The namespaces, by name.'),
});

export type ScannedNamespace = Parsed<typeof namespaceSchema>;
export type Scan = Parsed<typeof scanSchema>;
