import React from 'react';
import type { Series } from '../kinds/report.js';
import { Analysis } from './analysis.js';
import { type Offer, offersFor } from './offers.js';
import { Age, Icon, Notices } from './parts.js';
import type { Worker } from './records.js';
import { standingOf, toneOf } from './standing.js';
import { Steps, Traffic } from './traffic.js';
import { useNow } from './use-record.js';
import { Versions } from './versions.js';

interface Props {
  readonly worker: Worker;
  readonly series: Series | undefined;
  readonly startsOpen: boolean;
  /** Unset if nothing may be run. */
  readonly onAsk: ((offer: Offer) => void) | undefined;
}

export function WorkerCard({ worker, series, startsOpen, onAsk }: Props) {
  const [chosen, setChosen] = React.useState<boolean>();
  const isOpen = chosen ?? startsOpen;
  const tone = toneOf(worker);
  const { headline, until, notices } = standingOf(worker);
  const offers = onAsk && isOpen ? offersFor(worker) : [];
  function ask(offer: Offer) {
    // What it does may make the worker Healthy, and the person wants to see that.
    setChosen(true);
    onAsk?.(offer);
  }
  return (
    <section className={`tg-card tg-worker tg-${tone}`} aria-label={`Worker ${worker.key}`}>
      <header>
        <h3>
          <button type="button" aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
            <Icon tone={tone} /> {worker.key}
          </button>
        </h3>
        <p className="tg-headline">
          {headline}
          {until && <Countdown until={until} />}
        </p>
        <div className="tg-buttons">
          {offers.map((offer) => (
            <button key={offer.label} type="button" className={`tg-button tg-${offer.look}`} onClick={() => ask(offer)}>
              {offer.label}
            </button>
          ))}
        </div>
      </header>
      {isOpen && (
        <>
          <Notices items={notices} />
          <div className="tg-columns">
            <Traffic worker={worker} />
            <Steps worker={worker} />
          </div>
          {series && <Analysis worker={worker} series={series} />}
          <Versions worker={worker} />
        </>
      )}
    </section>
  );
}

function Countdown({ until }: { until: string }) {
  if (Date.parse(until) <= useNow()) return null;
  return (
    <span className="tg-muted">
      {' '}
      That ends <Age time={until} />.
    </span>
  );
}
