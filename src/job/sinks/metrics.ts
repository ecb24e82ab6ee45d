import { REASONS } from '../../kinds/reasons.js';
import { amendMetrics, deleteMetrics, pushMetrics } from '../../report/metrics.js';
import { teardownOf } from '../teardown.js';
import type { Sink, SinkContext } from './sink.js';

/** Keeps the gauges on the Pushgateway as the status has them. */
export function metricsSink(session: SinkContext): Sink {
  const url = session.intent.pushgateway;
  return {
    failure: 'The metrics were not pushed',
    async onStatus({ report, previous, isAmendment }) {
      if (!url) return;
      const amended = isAmendment && previous();
      // A trimmed report lacks items, so it would give wrong counts.
      if (amended) return amended.trimmed ? undefined : amendMetrics(url, amended, report);
      const isTeardown = report.phase === 'teardown';
      const teardown = await teardownOf(session).catch(() => undefined);
      if (!isTeardown && !teardown) return pushMetrics(url, report);
      // The metrics of a package that has been torn down are deleted, or its alerts would fire for good.
      if (teardown?.isFinished || report.outcome === 'done' || report.dryRun) return deleteMetrics(url, report);
      // A sweep is stopped when its CronJob is deleted, which is after the teardown has deleted the group.
      if (isTeardown || !report.notes.some(({ reason }) => REASONS[reason].cutShort)) return pushMetrics(url, report);
    },
  };
}
