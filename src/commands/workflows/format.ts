import { printable } from '../../core/printable.js';
import { count, isOrAre, listed } from '../../core/words.js';
import type { HeldVersion, HeldWorker } from '../../kinds/worker/versions/held-schema.js';
import { code, comment, fence, prose, type Section, tableHead, tableRow } from '../../report/gfm.js';
import { page, paletteOf, paragraph, type Style, table } from '../../report/terminal.js';
import { describeDialled } from '../../report/wording.js';
import type { Workflows } from './schema.js';

const TITLES = ['Started', 'Type', 'Failing', 'Workflow ID'];
/** JSON has every run that was checked. */
const RUNS_SHOWN = 10;

export function workflowsText({ workers, connections }: Workflows, style: Style): string {
  const { bold, dim, red } = paletteOf(style);
  const versionLines = (version: HeldVersion) => {
    const { buildId, status, error, query } = version;
    const title = `${bold(printable(buildId))}  ${dim(status)}`;
    if (error !== undefined) return [title, ...paragraph(error, 2, style, red)];
    const rows = shownRuns(version).map(({ startedAt, type, failing = '-', workflowId }) => [
      { text: startedAt, paint: dim },
      { text: type },
      { text: failing, paint: failing === '-' ? dim : red },
      { text: workflowId },
    ]);
    return [
      title,
      ...sentencesOf(version).flatMap((sentence) => paragraph(sentence, 2, style)),
      // Neither an ID nor the query is wrapped, so that each can be copied whole.
      ...table(rows, { colour: style.colour }, TITLES),
      `  ${describeQuery(version)}`,
      `  ${dim(printable(query ?? ''))}`,
    ];
  };
  return page([
    connections.flatMap((dialled) => paragraph(describeDialled(dialled), 0, style, dim)),
    ...workers.flatMap((worker) => [
      [
        `${bold(printable(`Worker ${worker.key}`))}  ${dim(printable(locationOf(worker)))}`,
        ...paragraph(summaryOf(worker), 2, style, worker.error === undefined ? undefined : red),
      ],
      ...worker.versions.filter(isShown).map(versionLines),
    ]),
  ]);
}

export function workflowsMarkdown({ workers, connections, time }: Workflows): string {
  const versionSection = (version: HeldVersion): Section => {
    const { buildId, status, error, query = '' } = version;
    const title = `### ${code(buildId)} (${status})\n`;
    if (error !== undefined) return { rank: 1, head: title, parts: [prose(error)] };
    const rows = shownRuns(version).map(({ startedAt, type, failing, workflowId }) =>
      tableRow([startedAt, code(type), failing ? `**${failing}**` : '', code(workflowId)]),
    );
    return {
      rank: 2,
      head: title,
      parts: [`${prose(sentencesOf(version).join(' '))}\n`, tableHead(TITLES), ...rows],
      foot: `${describeQuery(version)}\n\n${fence([query], 'sql')}`,
    };
  };
  return comment([
    ...workers.flatMap((worker) => [
      {
        rank: 0,
        head: `## Worker ${code(worker.key)}\n\n<sub>${prose(locationOf(worker))}</sub>\n`,
        parts: [`**${prose(summaryOf(worker))}**`],
      },
      ...worker.versions.filter(isShown).map(versionSection),
    ]),
    { rank: 0, parts: [`<sub>${prose([...connections.map(describeDialled), `As of ${time}.`].join('. '))}</sub>`] },
  ]);
}

const isShown = (version: HeldVersion) => version.count !== 0;
const shownRuns = ({ runs = [] }: HeldVersion) => runs.slice(0, RUNS_SHOWN);
const locationOf = ({ deploymentName, temporalNamespace }: HeldWorker) => `${deploymentName} in ${temporalNamespace}`;

function summaryOf({ error, versions }: HeldWorker): string {
  if (error !== undefined) return error;
  if (versions.length === 0) return 'It has no old versions.';
  const builds = (test: (version: HeldVersion) => unknown) => listed(versions.filter(test).map((one) => one.buildId));
  const total = versions.reduce((sum, version) => sum + (version.count ?? 0), 0);
  const [free, unread] = [builds((one) => one.count === 0), builds((one) => one.error !== undefined)];
  return [
    total > 0 && `${count(total, 'running workflow')} ${isOrAre(total)} pinned to ${builds((one) => one.count)}.`,
    free && `No running workflow is pinned to ${free}.`,
    unread && `Could not read the workflows of ${unread}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function sentencesOf({ count: total = 0, types = [], oldest, runs = [], reportedFailing }: HeldVersion): string[] {
  const others = total - types.reduce((sum, type) => sum + type.count, 0);
  const kinds = [
    ...types.map((one) => `${one.count} ${one.type}`),
    ...(others > 0 ? [`${others} of other types`] : []),
  ];
  const failing = runs.filter((run) => run.failing).length;
  const among = runs.length < total ? ` of the ${runs.length} that were checked` : '';
  return [
    `It has ${count(total, 'pinned workflow')}: ${kinds.join(', ')}.`,
    oldest && `The oldest is ${oldest.workflowId}, which started at ${oldest.startedAt}.`,
    failing > 0 ? `${failing}${among} ${isOrAre(failing)} failing.` : `None${among} is failing.`,
    among && reportedFailing && `In all, Temporal reports ${reportedFailing} with a workflow task that keeps failing.`,
  ].flatMap((sentence) => sentence || []);
}

function describeQuery(version: HeldVersion): string {
  const more = (version.count ?? 0) - shownRuns(version).length;
  return `${more > 0 ? `${more} more ${isOrAre(more)} not shown. ` : ''}This visibility query lists them all:`;
}
