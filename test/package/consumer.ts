// Compiled strictly against the installed package, then run.
import {
  type Action,
  decodeIntent,
  decodeLedger,
  EMPTY_LEDGER,
  type Fact,
  InputError,
  type Plan,
  plan,
  REASONS,
  type Read,
  readKey,
} from 'temporal-gitops';

const absent: Fact<never> = { state: 'absent' };

export function decide(intentText: string): { asked: Read['type'][]; verdicts: string[]; actions: Action['type'][] } {
  const intent = decodeIntent(intentText, 'intent.json');
  const observed = new Map<string, Fact<unknown>>();
  const asked: Read['type'][] = [];
  for (;;) {
    const { subjects, reads }: Plan = plan(intent, observed, EMPTY_LEDGER, 0);
    const missing = reads.filter((read) => !observed.has(readKey(read)));
    for (const read of missing) observed.set(readKey(read), absent);
    asked.push(...missing.map(({ type }) => type));
    if (missing.length > 0) continue;
    const items = subjects.flatMap((subject) => subject.items);
    const actions = items.flatMap(({ action }) => action?.type ?? []);
    return { asked, verdicts: items.map(({ reason }) => REASONS[reason].verdict), actions };
  }
}

export function isRefused(ledgerText: string): boolean {
  try {
    decodeLedger(ledgerText, 'ledger.json');
    return false;
  } catch (error) {
    return error instanceof InputError && error.problems.length > 0;
  }
}

/** These fail to compile only if the types are real. */
export function misuse(action: Action, text: string): void {
  // @ts-expect-error
  plan(text, new Map(), EMPTY_LEDGER, 0);
  // @ts-expect-error
  EMPTY_LEDGER.workers[text]?.sunset.deleteDelay.toUpperCase();
  // @ts-expect-error
  action.type === 'no-such-action';
}

/** A row's `type` says what its summary is, and an item has the fields of every kind. */
export function builds({ subjects }: Plan): (string | undefined)[] {
  return subjects.flatMap((one) => (one.type === 'worker' ? [one.summary.current, one.items[0]?.buildId] : []));
}
