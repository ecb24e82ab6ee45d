import * as z from 'zod';
import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { deleteLimitSchema } from '../owned/sender.js';
import { manifest } from './manifest/index.js';
import { planner } from './plan/index.js';
import { diff, report } from './report.js';
import { type ScheduleReads, type ScheduleTypes, scheduleEntrySchema, storedScheduleSchema } from './types.js';

export const schedules: KindOf<ScheduleTypes> = {
  ...planner,
  type: 'schedule',
  manifest,
  report,
  diff,
  stored: {
    entry: scheduleEntrySchema,
    decode: ({ parse }) =>
      parse(z.object({ schedules: z.array(storedScheduleSchema).optional(), scheduleDeletion: deleteLimitSchema })),
  },
  reads: {
    schedule: {},
    'schedule-list': { shared: true, isRepeated: () => false },
    'schedule-queue': { shared: true, isRepeated: () => false },
    'schedule-run': { isRepeated: () => false },
  } satisfies Record<keyof ScheduleReads, ReadRules<ScheduleTypes>>,
  backend: async (clients) => (await import('./backend/index.js')).scheduleBackend(clients),
};
