import pLimit from 'p-limit';
import type { Cluster } from '../../clients/kubernetes/index.js';
import { MINUTE } from '../../core/duration.js';
import type { Receiver } from '../../core/intent.js';
import { messageOf } from '../../core/problem.js';
import type { ReportItem } from '../../kinds/index.js';
import { printProblems } from '../../report/print.js';
import { EMPTY_OUTBOX } from '../../stored/outbox.js';
import { FORMATTERS } from './formats.js';
import { idOf, type Turn, takeTurn } from './queue.js';
import { BodyRefused, post, readUrl } from './webhook.js';

/** How long a pass leaves a receiver alone after a failure. */
const REST = MINUTE;

/** Sends one receiver its events, in order. Each receiver has its own, so none waits for another. */
export class Sender {
  private readonly by = crypto.randomUUID();
  private readonly inTurn = pLimit(1);
  private failure: { readonly message: string; readonly at: number } | undefined;
  private until = Number.POSITIVE_INFINITY;

  constructor(
    private readonly receiver: Receiver,
    private readonly cluster: Cluster,
    private readonly mounts: string,
  ) {}

  warnings(): ReportItem[] {
    const { message } = this.failure ?? {};
    return message ? [{ reason: 'notification-failed', verdict: 'keep', level: 'warning', message }] : [];
  }

  /** No call starts later than this long from now. */
  endWithin(duration: number): void {
    this.until = Date.now() + duration;
  }

  /** It fails only if the outbox does. */
  send(rest = REST): Promise<void> {
    return this.inTurn(() => (this.failure && Date.now() < this.failure.at + rest ? undefined : this.sendAll()));
  }

  private async sendAll(): Promise<void> {
    const { urlSecretRef, format } = this.receiver;
    const url = await readUrl(this.mounts, urlSecretRef).catch((error: unknown) => this.fail(error));
    if (url === undefined) return;
    const refused: string[] = [];
    let { next } = await this.turn({});
    while (next) {
      let sent: string | undefined;
      try {
        await post(url, FORMATTERS[format](next));
        sent = next.id;
      } catch (error) {
        this.fail(error);
        if (!(error instanceof BodyRefused)) return void (await this.turn({ isLast: true }));
        refused.push(next.id);
      }
      ({ next } = await this.turn({ sent, refused }));
    }
    if (refused.length === 0) this.failure = undefined;
  }

  private turn(more: Pick<Turn, 'sent' | 'refused' | 'isLast'>) {
    const turn = { receiver: idOf(this.receiver), by: this.by, isLast: Date.now() > this.until, ...more };
    return this.cluster.reviseOutbox((stored = EMPTY_OUTBOX) =>
      takeTurn(stored, { ...turn, now: Date.now() + this.cluster.clockLead() }),
    );
  }

  private fail(error: unknown): undefined {
    const { name, key } = this.receiver.urlSecretRef;
    const message = `The webhook in key ${key} of Secret ${name} has not had every notification. ${messageOf(error)} Later Jobs try again.`;
    if (message !== this.failure?.message) printProblems([{ message }], 'warning');
    this.failure = { message, at: Date.now() };
  }
}
