import { eventSink } from './events.js';
import { historySink } from './history.js';
import { metricsSink } from './metrics.js';
import { notificationSink } from './notifications.js';
import { statusSink } from './status.js';

export const SINKS = [statusSink, historySink, eventSink, metricsSink, notificationSink];
