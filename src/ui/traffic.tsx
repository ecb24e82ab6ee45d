import React from 'react';
import { formatDuration } from '../core/duration.js';
import type { Worker } from './records.js';
import { nameOf, rampOf, sharesOf } from './standing.js';

export function Traffic({ worker }: { worker: Worker }) {
  const shares = sharesOf(worker);
  if (shares.length === 0) return null;
  return (
    <div>
      <h4>New work</h4>
      <div className="tg-bar">
        {shares.map(({ role, percentage }) => (
          <div key={role} className={`tg-${role}`} style={{ width: `${percentage}%` }} />
        ))}
      </div>
      <div className="tg-shares">
        {shares.map(({ role, buildId, percentage }) => (
          <span key={role} className={`tg-key tg-${role}`}>
            <b>{percentage}%</b> {nameOf(buildId)}
          </span>
        ))}
      </div>
    </div>
  );
}

interface Stop {
  readonly title: string;
  readonly note: string;
  readonly state: 'done' | 'now' | 'later';
}

function stopsOf(worker: Worker): Stop[] {
  const { move, probation, steering, hold } = worker;
  if (hold || steering?.isRejected) return [];
  if (!move) {
    const bake: Stop[] = [
      { title: 'Current', note: 'all new work', state: 'done' },
      { title: 'Bake', note: 'still judged', state: 'now' },
    ];
    return probation?.until === undefined ? [] : bake;
  }
  const share = rampOf(worker);
  const at = share === undefined ? -1 : move.steps.findLastIndex(({ rampPercentage }) => rampPercentage <= share);
  const stateOf = (place: number) => (place < at ? 'done' : place === at ? 'now' : 'later');
  const steps = move.steps.map(({ rampPercentage, pauseDuration, approval }, place): Stop => {
    const waits = [pauseDuration > 0 && formatDuration(pauseDuration), approval && 'approval'];
    return { title: `${rampPercentage}%`, note: waits.filter(Boolean).join(' + '), state: stateOf(place) };
  });
  return [
    { title: 'Start', note: move.gate ? 'and gate' : '', state: stateOf(-1) },
    ...steps,
    { title: 'Current', note: move.bake ? `${formatDuration(move.bake)} bake` : '', state: 'later' },
  ];
}

export function Steps({ worker }: { worker: Worker }) {
  const stops = stopsOf(worker);
  if (stops.length === 0) return null;
  return (
    <div>
      <h4>
        Steps of {worker.target}
        {worker.move?.group && `, with group ${worker.move.group}`}
      </h4>
      <ol className="tg-steps">
        {stops.map(({ title, note, state }) => (
          <li key={title} className={`tg-${state}`} aria-current={state === 'now' ? 'step' : undefined}>
            <b>{title}</b> <span className="tg-muted">{note}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}
