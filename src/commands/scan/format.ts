import { printable } from '../../core/printable.js';
import { count, listed } from '../../core/words.js';
import { isFinding, type ScannedDeployment, STATES, type State } from '../../kinds/worker/scan/schema.js';
import { code, comment, prose, type Section, tableHead, tableRow } from '../../report/gfm.js';
import { page, paletteOf, paragraph, type Style, table } from '../../report/terminal.js';
import { describeDialled } from '../../report/wording.js';
import type { Scan, ScannedNamespace } from './schema.js';

const TITLES = ['Deployment', 'State', 'Current', 'Versions', 'Why'];
const NONE = '-';
const NEXT_STEP =
  'To have them pruned, run "temporal-gitops init PATH --from-server" with the same server, and sync what it writes.';

const WORDS: Readonly<Record<State, string>> = {
  unreadable: 'unreadable',
  'current-unpolled': 'no pollers',
  stranded: 'stranded work',
  'unversioned-idle': 'idle unversioned workers',
  'near-cap': 'near its cap',
  abandoned: 'abandoned',
  leaking: 'leaking',
  'no-current': 'no Current',
  serving: 'serving',
};

export function scanText(scan: Scan, style: Style): string {
  const { bold, dim, red, yellow, green } = paletteOf(style);
  const paintOf = ({ states: [state = 'serving'] }: ScannedDeployment) =>
    ['unreadable', 'current-unpolled', 'stranded'].includes(state) ? red : isFinding(state) ? yellow : green;
  const unpainted = (row: readonly string[]) => row.map((text) => ({ text }));
  const namespaceLines = (namespace: ScannedNamespace) => {
    const rows = byUrgency(namespace).map((one) =>
      cellsOf(one).map((text, column) => ({ text, paint: column === 1 ? paintOf(one) : undefined })),
    );
    return [
      `${bold(printable(`Namespace ${namespace.name}`))}  ${dim(printable(describeMark(namespace)))}`.trimEnd(),
      ...(rows.length > 0
        ? table(rows, style, TITLES)
        : paragraph(whyEmpty(namespace), 2, style, namespace.access === 'read' ? dim : red)),
      ...listsOf(namespace).flatMap(({ titles, rows }) => ['', ...table(rows.map(unpainted), style, titles)]),
      ...unreadIn(namespace).flatMap((sentence) => paragraph(sentence, 2, style, yellow)),
    ];
  };
  const paintOutcome = { failed: red, findings: yellow, clean: green }[scan.outcome];
  return page([
    [
      `${bold(printable(`Scan of ${scan.address}`))} ${dim(`at ${scan.time}`)}`,
      ...scan.connections.flatMap((dialled) => paragraph(describeDialled(dialled), 0, style, dim)),
    ],
    ...scan.namespaces.map(namespaceLines),
    scan.warnings.flatMap((warning) => paragraph(warning, 0, style, yellow)),
    [
      ...paragraph(summaryOf(scan), 0, style, (line) => bold(paintOutcome(line))),
      ...(deletableIn(scan) > 0 ? paragraph(NEXT_STEP, 0, style) : []),
    ],
  ]);
}

export function scanMarkdown(scan: Scan): string {
  const section = (namespace: ScannedNamespace): Section => {
    const mark = describeMark(namespace);
    const head = `### Namespace ${code(namespace.name)}\n${mark && `\n<sub>${prose(mark)}</sub>\n`}`;
    if (namespace.deployments.length === 0)
      return { rank: namespace.access === 'read' ? 3 : 1, head, parts: [prose(whyEmpty(namespace))] };
    return {
      rank: namespace.deployments.some(({ states }) => states.some(isFinding)) ? 1 : 2,
      head: `${head}\n${tableHead(TITLES)}`,
      parts: byUrgency(namespace).map((one) => {
        const [name, state, current, versions, why] = cellsOf(one);
        const shown = one.states.some(isFinding) ? `**${state}**` : state;
        return tableRow([code(name), shown, one.current === undefined ? '' : code(current), versions, prose(why)]);
      }),
    };
  };
  const contents = (namespace: ScannedNamespace): Section[] => [
    ...listsOf(namespace).map(({ what, titles, rows }) => ({
      rank: 3,
      head: `#### ${what} ${code(namespace.name)}\n\n${tableHead(titles)}`,
      parts: rows.map((row) => tableRow(row.map((text) => (text === NONE ? '' : code(text))))),
    })),
    { rank: 2, parts: unreadIn(namespace).map((sentence) => `- ${prose(sentence)}`) },
  ];
  const footer = [...scan.connections.map(describeDialled), `As of ${scan.time}.`].join('. ');
  return comment([
    { rank: 0, head: `## Scan of ${code(scan.address)}\n`, parts: [`**${prose(summaryOf(scan))}**`] },
    { rank: 0, parts: scan.warnings.map((warning) => `- ${prose(warning)}`) },
    ...scan.namespaces.flatMap((namespace) => [section(namespace), ...contents(namespace)]),
    { rank: 0, parts: [`<sub>${prose(footer)}</sub>`] },
  ]);
}

/** The tables that follow a namespace's deployments, unless they are empty. */
function listsOf({ schedules = [], nexusEndpoints = [] }: ScannedNamespace) {
  return [
    {
      what: 'Schedules in',
      titles: ['Schedule', 'Workflow type', 'Task queue', 'Paused', 'Owner'],
      rows: schedules.map(({ id, workflowType, taskQueue, paused, owner }) => [
        id,
        workflowType || NONE,
        taskQueue || NONE,
        paused === undefined ? NONE : paused ? 'yes' : 'no',
        owner ?? NONE,
      ]),
    },
    {
      what: 'Nexus endpoints to',
      titles: ['Nexus endpoint', 'Task queue', 'Owner'],
      rows: nexusEndpoints.map(({ name, taskQueue, owner }) => [name, taskQueue, owner ?? NONE]),
    },
  ].filter(({ rows }) => rows.length > 0);
}

function unreadIn({ schedules = [], schedulesError, nexusEndpointsError }: ScannedNamespace): string[] {
  return [
    schedulesError !== undefined && `Its Schedules could not be listed: ${schedulesError}`,
    ...schedules.map(({ id, error }) => error !== undefined && `Schedule ${id} could not be read: ${error}`),
    nexusEndpointsError !== undefined && `Its Nexus endpoints could not be listed: ${nexusEndpointsError}`,
  ].filter((sentence) => sentence !== false);
}

function byUrgency({ deployments }: ScannedNamespace): ScannedDeployment[] {
  const urgency = ({ states: [state = 'serving'] }: ScannedDeployment) => STATES.indexOf(state);
  return deployments.toSorted((a, b) => urgency(a) - urgency(b));
}

function cellsOf({ name, states, current = '-', versions, message, manager }: ScannedDeployment) {
  // A deployment with a finding is taken to be serving unless its state says otherwise.
  const shown = states.length > 1 ? states.filter((state) => state !== 'serving') : states;
  const why = [message, manager && `Its manager identity is ${manager}.`].filter(Boolean).join(' ');
  return [name, shown.map((state) => WORDS[state]).join(', '), current, `${versions ?? '-'}`, why] as const;
}

function describeMark({ mark, access }: ScannedNamespace): string {
  if (!mark) return access === 'read' ? 'its owner mark could not be read' : '';
  if (mark.owner === undefined) return 'no owner mark';
  return mark.borrowers ? `borrowed by ${mark.borrowers.join(', ')} from ${mark.owner}` : `owned by ${mark.owner}`;
}

function whyEmpty({ access, error }: ScannedNamespace): string {
  switch (access) {
    case 'read':
      return 'It has no Worker Deployments.';
    case 'denied':
      return `These credentials may not read it: ${error}`;
    case 'missing':
      return 'It does not exist.';
    case 'failed':
      return `It could not be read: ${error}`;
  }
}

function deletableIn({ namespaces }: Scan): number {
  return namespaces.flatMap(({ deployments }) => deployments.flatMap(({ deletable }) => deletable)).length;
}

function summaryOf(scan: Scan): string {
  const deployments = scan.namespaces.flatMap((namespace) => namespace.deployments);
  const unread = scan.namespaces.flatMap(({ name, access }) => (access === 'read' ? [] : [name]));
  const findings = STATES.filter(isFinding).flatMap((state) => {
    const amount = deployments.filter(({ states }) => states.includes(state)).length;
    const words = { ...WORDS, 'current-unpolled': 'Current with no pollers', stranded: 'with stranded work' };
    return amount > 0 ? [`${amount} ${words[state]}`] : [];
  });
  const deletable = deletableIn(scan);
  const read = count(scan.namespaces.length - unread.length, 'namespace');
  return [
    `Found ${count(deployments.length, 'Worker Deployment')} in ${read}${findings.length > 0 ? `: ${findings.join(', ')}` : ''}.`,
    deployments.length > 0 && `Pruning would delete ${deletable > 0 ? count(deletable, 'version') : 'nothing'}.`,
    unread.length > 0 && `Could not read ${listed(unread)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
