// The "Temporal" view of an Application, which is also the status panel's flyout.
import React from 'react';
import { count } from '../core/words.js';
import { ApiError, type AppProps } from './argo.js';
import { Confirm, type Question } from './confirm.js';
import { History } from './history.js';
import { Others } from './others.js';
import { type Package, packagesOf } from './packages.js';
import { Age, Guard, Icon, Message, Notice, Notices, useFirst } from './parts.js';
import { type Lack, type Status, statusIn } from './records.js';
import { gravestFirst, toneOf, toneOfItem, toneOfPackage } from './standing.js';
import { useNow, useRecord } from './use-record.js';
import { WorkerCard } from './worker.js';

type Props = AppProps & { readonly pkg: Package };

/** Up to this many workers are all shown in full. */
const FEW = 3;

const LACKS: Record<Lack, string> = {
  none: 'No Job has reported yet. The first report comes with the first sync, or the next sweep.',
  damaged: 'The report is damaged. The next sweep replaces it.',
  newer: 'The report was written by a newer temporal-gitops. Upgrade this extension to the Jobs’ version.',
};

export function View({ application }: AppProps) {
  const packages = packagesOf(application);
  return (
    <div className="tg tg-view">
      {packages.length === 0 && (
        <Notice tone="Unknown">This Application has no TemporalSync, so temporal-gitops manages nothing in it.</Notice>
      )}
      {packages.map((pkg) => (
        <PackageView key={pkg.id} application={application} pkg={pkg} />
      ))}
    </div>
  );
}

function PackageView({ application, pkg }: Props) {
  const { value: status, error } = useRecord(application, pkg.status, statusIn);
  const damaged = <Notice tone="Warning">{LACKS.damaged}</Notice>;
  return (
    <section className="tg-package" aria-label={`TemporalSync ${pkg.name}`}>
      {error && (
        <Notice tone="Warning">
          {error instanceof ApiError && error.status === 403
            ? 'You may not read the report'
            : 'The report could not be read'}
          {status && ', so this may be out of date'}: {error.message}
        </Notice>
      )}
      {!status && !error && <p className="tg-muted">Loading…</p>}
      {status && (
        <Guard of={status} instead={damaged}>
          <Heading name={pkg.name} status={status} />
          {typeof status.report === 'string' ? (
            <Notice tone={status.report === 'none' ? 'Unknown' : 'Warning'}>{LACKS[status.report]}</Notice>
          ) : (
            <Rows application={application} pkg={pkg} report={status.report} series={status.series} />
          )}
        </Guard>
      )}
      <History application={application} pkg={pkg} />
    </section>
  );
}

function Heading({ name, status }: { name: string; status: Status }) {
  const { report, health, expiresAt } = status;
  const now = useNow();
  const tone = toneOfPackage(status, now);
  const known = typeof report === 'string' ? undefined : report;
  const isAboutEarlier = known && health && known.health?.message.slice(0, 100) !== health.message.slice(0, 100);
  return (
    <>
      <header className="tg-heading">
        <h2>
          <Icon tone={tone} /> {known?.name ?? name} is {tone}
        </h2>
        {known && (
          <span className="tg-muted">
            Reported <Age time={known.time} isPast />
          </span>
        )}
      </header>
      {isAboutEarlier && (
        <Notice tone={health.status}>
          <Message text={health.message} /> What follows is from before it.
        </Notice>
      )}
      {expiresAt !== undefined && now > expiresAt && (
        <Notice tone="Warning">
          No Job has reported for three sweeps, so this may be out of date. Check that the CronJob runs.
        </Notice>
      )}
    </>
  );
}

type RowsProps = Props & { readonly report: Exclude<Status['report'], Lack>; readonly series: Status['series'] };

function Rows({ application, pkg, report, series }: RowsProps) {
  const [filter, setFilter] = React.useState('');
  const [question, setQuestion] = React.useState<Question>();
  const all = React.useMemo(() => gravestFirst(report.workers, toneOf), [report]);
  const wanted = filter.trim().toLowerCase();
  const matching = all.filter((worker) =>
    [worker.key, worker.temporalNamespace, worker.current, worker.target, toneOf(worker)].some((text) =>
      text?.toLowerCase().includes(wanted),
    ),
  );
  const [shown, more] = useFirst(matching, 20, 'workers');
  const busy = all.filter((worker) => toneOf(worker) !== 'Healthy').length;
  return (
    <>
      {report.trimmed && (
        <Notice tone="Warning">
          The report was too large to store, so only its gravest parts are here. Run “temporal-gitops plan” for all of
          it.
        </Notice>
      )}
      {report.dryRun && (
        <Notice tone="Suspended">dryRun is on, so nothing that is described here is carried out.</Notice>
      )}
      <Notices items={report.notes.filter((item) => toneOfItem(item) !== 'Healthy')} />
      {all.length > FEW && (
        <div className="tg-filter">
          <input
            type="search"
            aria-label="Filter the workers"
            placeholder="Filter by name, build or health"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
          <span className="tg-muted" role="status">
            {wanted
              ? `${matching.length} of ${all.length} workers match`
              : `${count(all.length, 'worker')}, ${all.length - busy} of them Healthy`}
          </span>
        </div>
      )}
      {shown.map((worker, place) => (
        <WorkerCard
          key={[worker.server, worker.temporalNamespace, worker.deploymentName].join('|')}
          worker={worker}
          series={worker.origin === 'git' ? series.find((one) => one.worker === worker.key) : undefined}
          startsOpen={matching.length <= FEW || (place < FEW && toneOf(worker) !== 'Healthy')}
          onAsk={report.dryRun ? undefined : (offer) => setQuestion({ worker: worker.key, offer })}
        />
      ))}
      {more}
      <Others report={report} />
      {question && (
        <Confirm
          application={application}
          pkg={pkg}
          question={question}
          live={all.find(({ key, origin }) => key === question.worker && origin === 'git')}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </>
  );
}
