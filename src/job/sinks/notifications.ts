import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/duration.js';
import { CREDENTIALS_VARIABLE } from '../../core/job-contract.js';
import { warnOf } from '../../report/print.js';
import { decodeIntent, digestOf } from '../../stored/intent.js';
import { writeOf } from '../notifications/events.js';
import { idOf } from '../notifications/queue.js';
import { Recorder } from '../notifications/recorder.js';
import { Sender } from '../notifications/sender.js';
import type { Sink, SinkContext } from './sink.js';

const FAILURE = 'The outbox of notifications was not stored';
/** For how long a pass that has ended still starts calls. No Job follows a teardown, so that one tries harder. */
const LINGER = { usual: 5 * SECOND, teardown: 30 * SECOND };
const TEARDOWN_RETRIES = 2;

/** Every pass puts its events in the outbox, and the Jobs send them to the webhooks in `spec.notifications`. */
export function notificationSink(context: SinkContext): Sink {
  const { cluster, live, applied, digest, intent } = context;
  // The Jobs do the sending, so the receivers are those in the cluster, whatever a person's checkout says.
  const isOtherCheckout = applied !== undefined && digestOf(applied) !== digest;
  const receivers = isOtherCheckout ? receiversIn(applied) : intent.notifications;
  if (applied === undefined || !receivers) return { failure: FAILURE };

  const recorder = new Recorder(context, receivers);
  const mounts = live && process.env[CREDENTIALS_VARIABLE];
  const distinct = [...new Map(receivers.map((one) => [idOf(one), one])).values()];
  const senders = mounts ? distinct.map((one) => new Sender(one, cluster, mounts)) : [];
  /** Not in a person's command, nor in `prepare`, which the rest of a sync waits for. */
  let maySend = false;
  let isEmergency = false;

  const send = (rest?: number) => Promise.all(maySend ? senders.map((sender) => sender.send(rest)) : []);
  const meanwhile = (work: Promise<unknown>) => void work.catch(warnOf(FAILURE));
  const sendAfter = (recorded: ReturnType<Recorder['record']>) =>
    meanwhile(recorded.then(({ queue }) => (queue.length > 0 ? send() : undefined)));

  return {
    failure: FAILURE,
    onBegin(phase) {
      maySend = phase !== 'prepare';
      meanwhile(recorder.record().then(() => send()));
    },
    onEntry(entry) {
      // An emergency rollback is announced from its hold, which says who ran it.
      isEmergency ||= entry.type === 'command' && entry.action === 'rollback';
      const write = isEmergency ? undefined : writeOf(entry);
      if (!write) return;
      recorder.add(write);
      sendAfter(recorder.record());
    },
    async onReport(report, stage) {
      maySend ||= stage === 'watching';
      const recorded = recorder.record({ report, stage: isOtherCheckout ? 'partial' : stage });
      if (stage === 'waiting' || stage === 'watching') return sendAfter(recorded);
      const isTeardown = report.phase === 'teardown';
      // A `prepare` that fails has stopped its sync, and after a first sync no sweep would follow.
      maySend ||= report.phase === 'prepare' && report.outcome === 'failed';
      await recorded.finally(() => {
        for (const sender of senders) sender.endWithin(isTeardown ? LINGER.teardown : LINGER.usual);
      });
      await send();
      for (let retries = isTeardown ? TEARDOWN_RETRIES : 0; retries > 0; retries--)
        if (senders.some((sender) => sender.warnings().length > 0)) await sleep(SECOND).then(() => send(0));
    },
    warnings: () => senders.flatMap((sender) => sender.warnings()),
  };
}

/** An intent that cannot be read must not stop a person's command, and its Jobs send nothing. */
function receiversIn(text: string) {
  try {
    return decodeIntent(text, 'the intent in the cluster').notifications;
  } catch {
    return undefined;
  }
}
