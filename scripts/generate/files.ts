import { NAMESPACE_ANNOTATION } from '../../src/core/labels.js';
import type { Concern } from '../../src/core/reason.js';
import type { AnyReason } from '../../src/kinds/index.js';
import { cloudNamespaceSpecSchema } from '../../src/kinds/namespace/manifest/schema.js';
import { REASONS } from '../../src/kinds/reasons.js';
import { KINDS } from '../../src/kinds/registry.js';
import { itemSchema } from '../../src/kinds/report.js';
import { workerSchema } from '../../src/kinds/worker/manifest/schema.js';
import { jsonSchemaOf } from '../../src/manifests/package/json-schema.js';
import { tableHead, tableRow } from '../../src/report/gfm.js';
import { measure } from '../../src/report/metrics.js';
import { argoCustomizations } from './argocd.js';
import { dashboard } from './dashboard.js';
import { fieldTable } from './fields.js';
import { KIND_SCHEMAS, SCHEMAS } from './schemas.js';

const NOTICE = '<!-- Written by `npm run generate`. Edit its sources, not this page. -->';

const TERMS = '[Concepts](concepts.md) defines the terms.';

function reference(): string {
  const items = { ...Object.fromEntries(KINDS.map(({ name }) => [`${name}[].items`, 'Item'])), notes: 'Item' };
  return `# Reference

${NOTICE}

This page lists every field of the manifests and of the JSON output.
${TERMS}

A duration is written like \`30s\`, \`1h30m\`, \`7d\`, \`1w\` or \`10 minutes\`. A choice may have any letter case, a percentage its \`%\`, and a number
or a boolean quotes. A list of one word or one mapping needs no brackets. An unknown field is an error. So is a bare word that YAML would
change in a key or in a workflow's input, such as \`NO\`, \`y\` or \`01234\`. Put it in quotes, since kustomize may change it before that check.

The same is in [\`schemas/\`](../schemas) as JSON Schema, for editors and validators. A schema checks each field alone, in its usual spelling;
\`temporal-gitops render --offline\` also checks how they fit together. [\`init\`](init.md#in-an-editor) sets an editor up.

## TemporalSync

${SCHEMAS['temporalsync_v1alpha1.json'].description}

${fieldTable(SCHEMAS['temporalsync_v1alpha1.json'], { 'spec.defaults': 'Worker', 'spec.workers': 'Worker' })}

### Worker

An entry under \`spec.workers\`, laid over \`spec.defaults\`.

${fieldTable(jsonSchemaOf(workerSchema, 'Worker'))}

${KIND_SCHEMAS.map((schema) => `## ${schema.title}\n\n${schema.description}\n\n${fieldTable(schema)}`).join('\n\n')}

## Cloud namespace

The \`spec\` of a \`cloud.temporal.io/v1alpha1\` \`Namespace\` annotated \`${NAMESPACE_ANNOTATION.managed}: "true"\`. It takes the
annotations of a \`TemporalNamespace\`, \`${NAMESPACE_ANNOTATION.cloudPolicy}\` for its policy, and \`${NAMESPACE_ANNOTATION.connection}\` to say where
its workflows are counted.

${fieldTable(jsonSchemaOf(cloudNamespaceSpecSchema, 'Cloud namespace'))}

## Report

What \`plan\`, \`apply\` and \`status\` print with \`-o json\`. Ignore fields and [reason codes](reasons.md) that you do not know.

${fieldTable(SCHEMAS['report.json'], items, false)}

### Item

${fieldTable(jsonSchemaOf(itemSchema, 'Item'), {}, false)}

## History

What \`history\` prints with \`-o json\`.

${fieldTable(SCHEMAS['history.json'], {}, false)}

## Notification

What a [webhook](notifications.md) with the format \`json\` is sent.

${fieldTable(SCHEMAS['notification.json'], {}, false)}

## Diff

What [\`diff\`](diff.md) prints with \`-o json\`.

${fieldTable(SCHEMAS['diff.json'], { plan: 'Report' }, false)}

## Scan

What [\`scan\`](scan.md) prints with \`-o json\`.

${fieldTable(SCHEMAS['scan.json'], { 'namespaces[].deployments[].items': 'Item' }, false)}

## Workflows

What [\`workflows\`](moves.md) prints with \`-o json\`.

${fieldTable(SCHEMAS['workflows.json'], {}, false)}

## Metrics

With \`pushgateway\` set, each Job replaces the group \`job="temporal-gitops"\`, \`namespace\`, \`name\` with these gauges.
A gauge about workers has the labels \`worker\`, \`server\`, \`temporal_namespace\` and \`deployment\`.

${metricTable()}
`;
}

function metricTable(): string {
  const nothing = {
    workers: [],
    namespaces: [],
    schedules: [],
    nexusEndpoints: [],
    notes: [],
    actions: [],
    outcome: 'done',
    time: '',
  } as const;
  const rows = measure(nothing)
    .getMetricsAsArray()
    .map(({ name, help }) => tableRow([`\`${name}\``, help]));
  return [tableHead(['Metric', 'Meaning']), ...rows].join('\n');
}

const CONCERNS: Readonly<Record<Concern, string>> = {
  cleanup: 'Old versions and removed workers',
  deploy: 'Rollouts, rollbacks, and the Schedules and Nexus endpoints in Git',
  setup: 'Namespaces in Git, and the pass itself',
  removal: 'Namespaces, Schedules and Nexus endpoints that left Git',
};

function verdictOf({ verdict, level, harmsWork, backsOut }: AnyReason): string {
  const marks = [level === 'warning' && '(!)', harmsWork && '(pages)', backsOut && '(may page)'];
  return [verdict, ...marks].filter(Boolean).join(' ');
}

function reasons(): string {
  const sections = Object.entries(CONCERNS).map(([concern, title]) => {
    const rows = Object.entries(REASONS)
      .filter(([, reason]) => reason.concern === concern)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([code, reason]) => tableRow([`\`${code}\``, verdictOf(reason), reason.meaning, reason.todo ?? '']));
    return `## ${title}\n\n${[tableHead(['Code', 'Verdict', 'Meaning', 'What to do']), ...rows].join('\n')}\n`;
  });
  return `# Reason codes

${NOTICE}

Look up here a code from the REASON column of \`temporal-gitops status\` or \`plan\`. For example, \`pinned-work\` means that running
workflows keep a version. ${TERMS}

Every decision in a report has one of these codes. A code is never renamed or reused, so scripts and alerts can match on it.

${tableHead(['Verdict', 'Means'])}
| keep | Nothing is to be done. |
| wait | A later sync or sweep acts, once time has passed or something else has ended. |
| change | A write that can be undone is due. |
| delete | A delete is due. |
| fail | The command exits 1. In \`prepare\` and \`sync\`, a failure to clean up old versions only warns. |
| (!) | It is a warning: someone may have to act. |
| (pages) | It harms work, so [a critical alert](monitoring.md#alerts) fires if it lasts. |
| (may page) | It harms work, and a critical alert fires, only while the build still has traffic. |

${sections.join('\n')}`;
}

/** Every generated file's content, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  const schemas = Object.entries(SCHEMAS).map(([name, schema]) => [
    `schemas/${name}`,
    `${JSON.stringify(schema, null, 2)}\n`,
  ]);
  return {
    ...Object.fromEntries(schemas),
    'docs/reference.md': reference(),
    'docs/reasons.md': reasons(),
    'deploy/argocd-cm/customizations.yaml': argoCustomizations(),
    'deploy/dashboard.json': `${JSON.stringify(dashboard(), null, 2)}\n`,
  };
}
