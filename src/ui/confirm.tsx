// The dialog that says what a button will do, and then how it went.
import React from 'react';
import type { AppProps } from './argo.js';
import { type Offer, offersFor } from './offers.js';
import type { Package } from './packages.js';
import { Notice } from './parts.js';
import type { Worker } from './records.js';
import { type Progress, runAction } from './run-action.js';

export interface Question {
  readonly worker: string;
  readonly offer: Offer;
}

interface Props extends AppProps {
  readonly pkg: Package;
  readonly question: Question;
  /** The worker as it stands now. */
  readonly live: Worker | undefined;
  onClose(): void;
}

const TONES = { running: 'Progressing', done: 'Healthy', failed: 'Degraded' } as const;

export function Confirm({ application, pkg, question: { worker, offer }, live, onClose }: Props) {
  const dialog = React.useRef<HTMLDialogElement>(null);
  const close = React.useRef<HTMLButtonElement>(null);
  const [closing] = React.useState(() => new AbortController());
  const [choice, setChoice] = React.useState(offer.choices[0]);
  const [progress, setProgress] = React.useState<Progress>();
  React.useEffect(() => {
    dialog.current?.showModal();
    return () => closing.abort();
  }, [closing]);
  // Enter must never confirm by accident, and the button that confirms goes away once it is pressed.
  const hasBegun = progress !== undefined;
  React.useEffect(() => void ((hasBegun || offer.choices.length === 1) && close.current?.focus()), [hasBegun, offer]);
  if (!choice) return null;

  const stillApplies = live && offersFor(live).some(({ choices }) => choices.some(({ will }) => will === choice.will));
  // The dialog's own event comes a moment later, and would close one that has been opened since.
  function leave() {
    dialog.current?.close();
    onClose();
  }
  const title = `${offer.label} ${worker}`;
  return (
    // Argo CD would close the flyout too, at the same press of Escape.
    <dialog
      ref={dialog}
      className="tg-dialog"
      aria-label={title}
      onClose={onClose}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <h3>{title}</h3>
      {offer.choices.length > 1 && (
        <fieldset disabled={hasBegun} aria-label="How">
          {offer.choices.map((one) => (
            <label key={one.label}>
              <input type="radio" name="tg-choice" checked={one === choice} onChange={() => setChoice(one)} />{' '}
              {one.label}
            </label>
          ))}
        </fieldset>
      )}
      <p>{choice.will}</p>
      <div role="status">
        {progress ? (
          <Notice tone={TONES[progress.state]}>
            {progress.message}
            {progress.details && <pre>{progress.details}</pre>}
          </Notice>
        ) : (
          !stillApplies && (
            <Notice tone="Warning">The rollout has moved on since you opened this. Close it, and look again.</Notice>
          )
        )}
      </div>
      <div className="tg-buttons">
        {!hasBegun && (
          <button
            type="button"
            className={`tg-button tg-main tg-${offer.look}`}
            disabled={!stillApplies}
            onClick={() => void runAction({ application, pkg, worker, choice }, setProgress, closing.signal)}
          >
            {offer.label}
          </button>
        )}
        <button ref={close} type="button" className="tg-button" onClick={leave}>
          {hasBegun ? 'Close' : 'Cancel'}
        </button>
      </div>
    </dialog>
  );
}
