// The package's namespaces, Schedules and Nexus endpoints.
import React from 'react';
import type { Report } from '../kinds/index.js';
import { serverNow } from './argo.js';
import { Icon, LocalTime, Message, Table, useFirst } from './parts.js';
import type { Item } from './records.js';
import { gravestFirst, toneOf, toneOfItem } from './standing.js';

interface Row {
  readonly name: string;
  readonly server: string;
  readonly temporalNamespace?: string;
  readonly items: readonly Item[];
}

interface SectionProps<T> {
  readonly title: string;
  readonly rows: readonly T[] | undefined;
  readonly columns: Readonly<Record<string, (row: T) => React.ReactNode>>;
}

function Section<T extends Row>({ title, rows = [], columns }: SectionProps<T>) {
  const [shown, more] = useFirst(gravestFirst(rows, toneOf), 10, title);
  if (rows.length === 0) return null;
  return (
    <section className="tg-card" aria-label={title}>
      <h3>{title}</h3>
      <Table heads={['Name', ...Object.keys(columns), 'How it stands']}>
        {shown.map((row) => (
          <tr key={[row.server, row.temporalNamespace, row.name].join('|')}>
            <th scope="row">
              <Icon tone={toneOf(row)} /> {row.name}
            </th>
            {Object.entries(columns).map(([head, cell]) => (
              <td key={head}>{cell(row) ?? '–'}</td>
            ))}
            <td>
              <Message text={gravestFirst(row.items, toneOfItem)[0]?.message ?? ''} />
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </section>
  );
}

function nextTimes({ paused, upcoming, next }: NonNullable<Report['schedules']>[number]): React.ReactNode {
  if (paused) return 'paused';
  const times = upcoming ?? next;
  if (!times?.length) return times && 'none';
  const ahead = times.filter((time) => Date.parse(time) > serverNow()).slice(0, 3);
  if (ahead.length === 0) return 'in the next report';
  return ahead.map((time) => (
    <div key={time}>
      <LocalTime time={time} />
    </div>
  ));
}

export function Others({ report }: { report: Report }) {
  return (
    <>
      <Section title="Namespaces" rows={report.namespaces} columns={{ State: ({ state }) => state }} />
      <Section
        title="Schedules"
        rows={report.schedules}
        columns={{ Starts: ({ workflowType }) => workflowType, 'Next times': nextTimes }}
      />
      <Section
        title="Nexus endpoints"
        rows={report.nexusEndpoints}
        columns={{
          Namespace: ({ temporalNamespace }) => temporalNamespace,
          'Task queue': ({ taskQueue }) => taskQueue,
        }}
      />
    </>
  );
}
