import React from 'react';
import { shortCommit } from '../core/words.js';
import type { HistoryEntry } from '../stored/history.js';
import type { AppProps } from './argo.js';
import type { Package } from './packages.js';
import { Guard, Icon, LocalTime, Message, Table, useFirst } from './parts.js';
import { historyIn, type Lack } from './records.js';
import { useRecord } from './use-record.js';

const LACKS: Record<Lack, string> = {
  none: 'Nothing has been recorded yet.',
  damaged: 'The history is damaged. Delete its ConfigMap, and a new one begins.',
  newer: 'The history was written by a newer temporal-gitops.',
};

export function History({ application, pkg }: AppProps & { pkg: Package }) {
  const { value: entries, error } = useRecord(application, pkg.history, historyIn);
  if (!entries && !error) return null;
  return (
    <section className="tg-card" aria-label="History">
      <h3>History</h3>
      <Guard of={entries} instead={LACKS.damaged}>
        {typeof entries === 'object' ? (
          <Entries entries={entries} />
        ) : (
          <p className="tg-muted">{entries ? LACKS[entries] : `It could not be read: ${error?.message}`}</p>
        )}
      </Guard>
    </section>
  );
}

export function Entries({ entries }: { entries: readonly HistoryEntry[] }) {
  // The Jobs' notes to themselves would crowd out what happened.
  const told = entries
    .map((entry, place) => ({ ...entry, place }))
    .filter(({ action, error }) => action !== 'write-notes' || error !== undefined);
  const [shown, more] = useFirst(told.reverse(), 8, 'history');
  return (
    <>
      <Table heads={['When', 'About', 'Commit', 'What happened']}>
        {shown.map(({ place, time, type, worker, name, temporalNamespace, commit, message, error }) => (
          <tr key={place}>
            <td>
              <LocalTime time={time} />
            </td>
            <th scope="row">{worker ?? name ?? temporalNamespace}</th>
            <td>{shortCommit(commit ?? '–')}</td>
            <td>
              {(error !== undefined || type === 'rejection') && <Icon tone="Degraded" />}{' '}
              <Message text={error === undefined ? message : `${message} ${error}`} />
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </>
  );
}
