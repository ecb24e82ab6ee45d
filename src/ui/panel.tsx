// What the status panel at the top of an Application shows.
import React from 'react';
import { count } from '../core/words.js';
import type { AppProps } from './argo.js';
import { type Package, packagesOf } from './packages.js';
import { Age, Guard, Icon } from './parts.js';
import { type Status, statusIn, type Worker } from './records.js';
import { gravestFirst, nameOf, sharesOf, standingOf, toneOf, toneOfPackage } from './standing.js';
import { useNow, useRecord } from './use-record.js';

export interface PanelProps extends AppProps {
  openFlyout(): void;
}

export function Panel(props: PanelProps) {
  const packages = packagesOf(props.application);
  return (
    <>
      {packages.map((pkg) => (
        <PackagePanel
          key={pkg.id}
          {...props}
          pkg={pkg}
          title={packages.length > 1 ? `TEMPORAL: ${pkg.name}` : 'TEMPORAL'}
        />
      ))}
    </>
  );
}

function PackagePanel({ application, openFlyout, pkg, title }: PanelProps & { pkg: Package; title: string }) {
  const { value: status, error } = useRecord(application, pkg.status, statusIn);
  const now = useNow();
  const tone = status && !error ? toneOfPackage(status, now) : 'Unknown';
  return (
    <div className="application-status-panel__item tg tg-panel">
      <div className="tg-panel-title">{title}</div>
      <button type="button" className="tg-panel-health" onClick={openFlyout} title="Show the rollouts and versions">
        <Icon tone={tone} /> {tone}
      </button>
      <Guard of={status} instead="The report is damaged.">
        {error ? 'The report could not be read.' : status && <Summary status={status} />}
      </Guard>
      <button type="button" className="tg-link" onClick={openFlyout}>
        {tone === 'Suspended' ? 'Review and steer' : 'Details'}
      </button>
    </div>
  );
}

const LACKS = { none: 'No Job has reported yet.', damaged: 'The report is damaged.', newer: 'The report is too new.' };

function Summary({ status: { report, health } }: { status: Status }) {
  const workers = React.useMemo(
    () => (typeof report === 'string' ? [] : gravestFirst(report.workers, toneOf)),
    [report],
  );
  if (typeof report === 'string') return <div>{LACKS[report]}</div>;
  const busy = workers.filter((worker) => toneOf(worker) !== 'Healthy');
  const [first] = workers.length === 1 ? workers : busy;
  // The health may be about something else, such as a Schedule or a commit that no Job has seen yet.
  const isTold = first && (toneOf(first) === health?.status || health?.status === 'Healthy');
  return (
    <>
      {isTold ? <Rollout worker={first} /> : <div className="tg-clipped">{health?.message}</div>}
      <div className="tg-muted">
        {busy.length > 1 && `And ${count(busy.length - 1, 'more worker')}. `}
        Reported <Age time={report.time} isPast />
      </div>
    </>
  );
}

function Rollout({ worker }: { worker: Worker }) {
  const { doing, notices } = standingOf(worker);
  const shares = sharesOf(worker).map(({ buildId, percentage }) => `${nameOf(buildId)} ${percentage}%`);
  return (
    <>
      <div>
        <b>{worker.key}</b>
        {shares.length > 0 && `: ${shares.join(', ')}`}
      </div>
      <div className="tg-clipped">{doing ? `${worker.target} ${doing}` : notices[0]?.message}</div>
    </>
  );
}
