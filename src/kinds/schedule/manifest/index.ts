import * as z from 'zod';
import { isNamed } from '../../../core/cloud.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { DeclaredNamespace } from '../../../core/neighbours.js';
import type { Problem } from '../../../core/problem.js';
import { problemAt, type Resource } from '../../../manifests/krm/index.js';
import { annotationProblem } from '../../../manifests/sync/annotations.js';
import { addressIn } from '../../../manifests/sync/connections.js';
import {
  checkConnection,
  chooseConnection,
  chooseNamespace,
  deleteLimit,
  ownedDocument,
  readEach,
  readOwnership,
} from '../../../manifests/sync/owned.js';
import { validate } from '../../../manifests/sync/validate.js';
import type { KindManifest, PackageReading } from '../../kind.js';
import { ADOPT, MAX_DELETES, type Schedule, type ScheduleTypes } from '../types.js';
import { checkAttributes } from './attributes.js';
import { scheduleId, scheduleSpecSchema } from './schema.js';
import { readTiming } from './timing.js';

const KIND = 'TemporalSchedule';

function readAdopt(resource: Resource, problems: Problem[]): true | undefined {
  const written = resource.annotations[ADOPT];
  if (written !== undefined && written !== 'true' && written !== 'false')
    problems.push(annotationProblem(resource, ADOPT, 'is neither "true" nor "false".', 'Write "true", or remove it.'));
  return written === 'true' || undefined;
}

function readSchedule(
  reading: PackageReading,
  namespaces: readonly DeclaredNamespace[],
  resource: Resource,
): Schedule | undefined {
  const { problems, warnings, connections } = reading;
  const ownership = { ...readOwnership(resource, problems, [ADOPT]), adopt: readAdopt(resource, problems) };
  const written = validate(scheduleSpecSchema, resource, ['spec'], problems);
  if (!written) return undefined;
  const { scheduleId: given, calendars, startAt, endAt, ...settings } = written;
  const name = given ?? validate(scheduleId, resource, ['metadata', 'name'], problems);
  const timing = readTiming(reading, resource, { ...settings, calendars, startAt, endAt });
  if (settings.pauseOnFailure && settings.paused === false) {
    const message = 'is false, so the next sweep undoes any pause that pauseOnFailure makes.';
    warnings.push(problemAt(resource, ['spec', 'paused'], message, 'Remove it.'));
  }
  const temporalNamespace = chooseNamespace(reading, namespaces, resource, ['spec', 'temporalNamespace']);
  if (name === undefined || temporalNamespace === undefined) return undefined;
  const connection = chooseConnection(reading, connections.all, namespaces, { ...settings, temporalNamespace });
  checkConnection(resource, ['spec', 'connection'], connection, connections.all, problems);
  const home = namespaces.find(
    (one) => isNamed(one, temporalNamespace) && (one.connection ?? connection) === connection,
  );
  reading.misread.push(...checkAttributes(resource, settings, home));
  return { ...settings, ...timing, ...ownership, name, temporalNamespace, connection };
}

export const manifest: KindManifest<ScheduleTypes> = {
  resourceKinds: [KIND],
  schemas: {
    [KIND]: ownedDocument(
      KIND,
      'scheduleId',
      scheduleSpecSchema,
      'A Temporal Schedule. It never reaches the cluster.',
      {
        [ADOPT]: z
          .enum(['true', 'false'])
          .optional()
          .describe(
            '`"true"` overwrites a Schedule of this ID that has no owner mark, even if it starts another workflow type or uses another task queue.',
          ),
      },
    ),
  },
  syncFields: { schedules: deleteLimit('Schedules', MAX_DELETES) },
  fromGit(reading: PackageReading<{ readonly schedules?: { readonly maxDeletes: number } }>, { namespaces = [] }) {
    const schedules = readEach(
      reading,
      KIND,
      (resource) => readSchedule(reading, namespaces, resource),
      ({ connection, temporalNamespace, name }) => ledgerKey(addressIn(reading, connection), temporalNamespace, name),
    );
    return { intent: { schedules, scheduleDeletion: reading.spec.schedules } };
  },
  credentials: ({ schedules = [] }) => ({ connections: schedules.map(({ connection }) => connection) }),
};
