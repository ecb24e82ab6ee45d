import React from 'react';
import type { Series } from '../kinds/report.js';
import { Age, Icon } from './parts.js';
import type { Worker } from './records.js';
import { formatValue, type Signal, signalsOf } from './signals.js';
import { nameOf } from './standing.js';

const VERDICTS = {
  passing: ['Healthy', 'It is doing well'],
  inconclusive: ['Unknown', 'It is too early to tell'],
  rejected: ['Degraded', 'It was rejected'],
} as const;

const SIDES = [
  ['current', 'tg-current'],
  ['candidate', 'tg-ramp'],
] as const;

/** Each signal over time, for the new build and the one that it is compared with. */
export function Analysis({ worker, series }: { worker: Worker; series: Series }) {
  const last = series.points.at(-1);
  if (!last) return null;
  const isAboutGit = series.buildId === worker.target;
  const isLive = isAboutGit && worker.analysis !== undefined;
  const [tone, words] = VERDICTS[last.verdict];
  const charts = (
    <div className="tg-charts">
      {signalsOf(series).map((signal) => (
        <Chart key={signal.title} signal={signal} series={series} />
      ))}
    </div>
  );
  const legend = (
    <>
      <span className="tg-key tg-ramp">{series.buildId}</span> beside{' '}
      <span className="tg-key tg-current">{nameOf(series.baseline)}</span>
    </>
  );
  if (!isLive && !(isAboutGit && last.verdict === 'rejected'))
    return (
      <details className="tg-analysis">
        <summary>
          The last analysis, <Age time={last.time} isPast />: {legend}
        </summary>
        {charts}
      </details>
    );
  return (
    <div className="tg-analysis">
      <h4>Analysis</h4>
      <p>
        <Icon tone={tone} /> <b>{words}.</b> {legend}
      </p>
      {charts}
    </div>
  );
}

const [WIDTH, HEIGHT] = [200, 44];

function Chart({ signal, series }: { signal: Signal; series: Series }) {
  const { points } = series;
  const times = points.map(({ time }) => Date.parse(time));
  const [start, span] = [Math.min(...times), Math.max(...times) - Math.min(...times)];
  const xOf = (place: number) => (span > 0 ? (WIDTH * ((times[place] ?? 0) - start)) / span : WIDTH);
  const valuesOf = (side: (typeof SIDES)[number][0]) => points.map((point) => signal.valueOf(point[side]));
  const known = SIDES.flatMap(([side]) => valuesOf(side)).filter((value) => value !== undefined);
  const [low, high] = [Math.min(0, ...known), Math.max(signal.unit === '%' ? 10 : 0, ...known)];
  const yOf = (value: number) => HEIGHT - (HEIGHT * (value - low)) / (high - low || 1);
  // Each point is drawn as a dot too, so that a lone one shows. A missing value breaks the line.
  const pathOf = (values: readonly (number | undefined)[]) =>
    values
      .map((value, at) =>
        value === undefined ? '' : `${values[at - 1] === undefined ? 'M' : 'L'}${xOf(at)} ${yOf(value)}h0`,
      )
      .join('');
  const steps = points.flatMap(({ percentage }, at) =>
    at > 0 && percentage !== points[at - 1]?.percentage ? xOf(at) : [],
  );
  return (
    <figure className="tg-chart">
      <figcaption>
        <span className="tg-muted">{signal.title}</span>
        {SIDES.toReversed().map(([side, look]) => (
          <b
            key={side}
            className={`tg-key ${look}`}
            title={nameOf(side === 'candidate' ? series.buildId : series.baseline)}
          >
            {formatValue(signal, valuesOf(side).at(-1))}
          </b>
        ))}
      </figcaption>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${signal.title} over time`}
      >
        <path className="tg-grid" d={`M0 ${HEIGHT}H${WIDTH}${steps.map((x) => `M${x} 0V${HEIGHT}`).join('')}`} />
        {SIDES.map(([side, look]) => (
          <path key={side} className={look} d={pathOf(valuesOf(side))} />
        ))}
      </svg>
    </figure>
  );
}
