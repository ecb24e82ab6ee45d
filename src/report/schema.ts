import { listField } from '../core/schema-fields.js';
import { perKind } from '../kinds/registry.js';
import { commonReportSchema, itemSchema } from '../kinds/report.js';

export const reportSchema = commonReportSchema.extend(
  perKind(({ report }) => {
    const row = report.schema.extend({ items: listField(itemSchema, 'The decisions about it.') });
    return listField(row, report.section);
  }),
);
