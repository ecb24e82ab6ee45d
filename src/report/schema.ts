import { commonReportSchema, itemSchema } from '../core/report.js';
import { listField } from '../core/schema-fields.js';
import { perKind } from '../kinds/registry.js';

export const reportSchema = commonReportSchema().extend(
  perKind(({ report, stored }) => {
    const row = report.schema().extend({ items: listField(itemSchema(), 'The decisions about it.') });
    // The first release's reports lack the sections of the kinds that came after it.
    return stored.inEveryLedger ? listField(row, report.section) : listField(row, report.section).optional();
  }),
);
