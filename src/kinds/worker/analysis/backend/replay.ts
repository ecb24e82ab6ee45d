import { status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { hasCode, isRecordMissing } from '../../../../clients/temporal/errors.js';
import { millis } from '../../../../clients/temporal/time.js';
import type { Scope } from '../../../../core/facts.js';
import { lastEventsOf, queryForReplay } from '../../deployment/backend/runs.js';
import type { ReplayCalls } from '../facts.js';

const { QueryRejectCondition, WorkflowTaskFailedCause: Cause } = proto.temporal.api.enums.v1;

/** The SDKs' code for a nondeterminism error, and the word that older ones use. */
const NONDETERMINISM = /TMPRL1100|non-?determinis/i;
/** A task's failures are the last events, apart from the signals that came after them. */
const EVENTS = 100;

export function replayCalls(connections: Connections, scope: Scope): ReplayCalls {
  return {
    async replay(run) {
      try {
        const answer = await queryForReplay(
          connections,
          scope,
          run,
          QueryRejectCondition.QUERY_REJECT_CONDITION_NOT_OPEN,
        );
        return answer ? (answer.queryRejected ? 'closed' : 'replayed') : 'unanswered';
      } catch (error) {
        if (hasCode(error, status.INVALID_ARGUMENT, status.UNKNOWN, status.INTERNAL))
          return NONDETERMINISM.test(error.message) ? 'nondeterministic' : 'failed';
        if (hasCode(error, status.FAILED_PRECONDITION))
          return error.details.has('WorkflowNotReadyFailure') ? 'not-ready' : 'unanswered';
        if (isRecordMissing(error)) return 'closed';
        throw error;
      }
    },
    async nondeterministicSince(run) {
      const events = await lastEventsOf(connections, scope, run, EVENTS);
      const completed = events.findIndex((event) => event.workflowTaskCompletedEventAttributes);
      const first = (completed < 0 ? events : events.slice(0, completed)).findLast(
        ({ workflowTaskFailedEventAttributes: failed }) =>
          failed?.cause === Cause.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR ||
          NONDETERMINISM.test(failed?.failure?.message ?? ''),
      );
      return millis(first?.eventTime);
    },
  };
}
