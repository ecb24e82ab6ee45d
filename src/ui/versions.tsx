import React from 'react';
import { count } from '../core/words.js';
import { Message, Table, useFirst } from './parts.js';
import type { Worker } from './records.js';

const HEADS = ['Build', 'State', 'Pods ready', 'Pinned workflows', 'Why it is there'];

function roomOf({ versions, cap }: Worker): string {
  if (versions === undefined) return '';
  if (!cap) return count(versions, 'version');
  return `${versions} of ${cap.maxVersions}, room for ${Math.max(0, cap.maxVersions - versions)} more`;
}

/** Newest first, after those that take new work or have pinned workflows. */
export function Versions({ worker }: { worker: Worker }) {
  const { items, pods, current, ramp, target } = worker;
  // A version's last item with a status is the decision about the version itself.
  const byBuild = new Map(items.filter(({ status }) => status).map((item) => [item.buildId, item]));
  const newest = [...byBuild.values()].reverse();
  const isInUse = ({ buildId, pinnedWorkflows }: (typeof newest)[number]) =>
    Boolean(pinnedWorkflows) || [current, ramp?.buildId, target].includes(buildId);
  const [shown, more] = useFirst([...newest.filter(isInUse), ...newest.filter((one) => !isInUse(one))], 6, 'versions');
  if (shown.length === 0) return null;
  function podsOf(buildId: string | undefined): string {
    const own = pods?.find((one) => one.buildId === buildId);
    return own ? `${own.ready} of ${own.wanted}` : pods ? 'none' : '–';
  }
  return (
    <div>
      <h4>
        Versions <span className="tg-aside">{roomOf(worker)}</span>
        <span className="tg-aside">
          {worker.deploymentName} in {worker.temporalNamespace}
        </span>
      </h4>
      <Table heads={HEADS}>
        {shown.map(({ buildId, status, pinnedWorkflows, message }) => (
          <tr key={buildId}>
            <th scope="row">{buildId}</th>
            <td>
              <span className={`tg-tag tg-${status}`}>{status}</span>
            </td>
            <td>{podsOf(buildId)}</td>
            <td>{pinnedWorkflows?.toLocaleString() ?? '–'}</td>
            <td>
              <Message text={message} />
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </div>
  );
}
