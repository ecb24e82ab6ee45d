// Holds every import in src/ and functions/ to one allow-list, and refuses import circles.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const NODE = 'node:*';
const PLAIN = ['core', 'zod'];
const TEMPORAL = ['@temporalio/*', '@grpc/*'];
const KINDS = ['kinds/report.ts', 'kinds/index.ts', 'kinds/registry.ts', 'kinds/reasons.ts', 'kinds/kind.ts'];
const LABELS = 'manifests/labels.ts';
const READING = [...PLAIN, LABELS, 'manifests/krm', 'manifests/sync', 'manifests/edits'];
const BACKEND = [
  'core',
  'kinds/$',
  'kinds/kind.ts',
  'kinds/owned/marks.ts',
  LABELS,
  'clients',
  ...TEMPORAL,
  'p-limit',
  NODE,
];
const PRODUCT = [
  ...PLAIN,
  ...KINDS,
  'kinds/*/types.ts',
  'engine',
  'stored',
  'clients',
  'manifests',
  'report',
  'job',
  'commands/shared',
  NODE,
];

/**
 * What each folder may import besides itself. The longest match applies, and a folder that has none is refused. A `*`
 * stands for one name, and `$` for the importer's own kind.
 */
const ALLOWED = {
  core: ['zod', 'node:crypto'],
  'kinds/index.ts': [
    'core',
    'kinds/report.ts',
    'kinds/kind.ts',
    'kinds/*/index.ts',
    'kinds/*/types.ts',
    'kinds/worker/deployment/about.ts',
    'manifests/sync/package.ts',
  ],
  'kinds/report.ts': [...PLAIN, 'kinds/*/report-fields.ts'],
  'kinds/kind.ts': [...READING, 'kinds/report.ts', 'clients'],
  'kinds/registry.ts': ['core', 'kinds/index.ts'],
  'kinds/reasons.ts': ['core', 'kinds/index.ts', 'kinds/registry.ts'],
  'kinds/owned': PLAIN,
  // A kind is pure, apart from its backends. Those that decide do not read manifests either.
  'kinds/*': [...READING, 'kinds/kind.ts', 'kinds/owned', 'node:util', 'node:path'],
  'kinds/*/plan': ['core', 'kinds/$', 'kinds/owned'],
  'kinds/*/backend': BACKEND,
  'kinds/*/backend.ts': BACKEND,
  'kinds/*/*/backend': BACKEND,
  'kinds/*/*/backend.ts': BACKEND,
  engine: ['core', ...KINDS, 'stored', 'clients/temporal', 'p-limit', NODE],
  'engine/plan': ['core', ...KINDS],
  stored: [...PLAIN, ...KINDS, 'manifests/krm'],
  'clients/file-ledger.ts': ['core', ...KINDS, 'stored', 'write-file-atomic', 'proper-lockfile', 'p-limit', NODE],
  'clients/temporal': ['core', ...TEMPORAL, 'protobufjs/light.js', 'oauth4webapi', 'p-limit', NODE],
  'clients/kubernetes': ['core', LABELS, ...KINDS, 'stored', '@kubernetes/client-node', 'p-limit', NODE],
  [LABELS]: ['core'],
  'manifests/krm': ['core', 'yaml', 'kpt-functions', '@exodus/bytes', NODE],
  'manifests/source': [...PLAIN, LABELS, 'manifests/krm', 'manifests/sync/validate.ts', 'commander', 'ignore', NODE],
  'manifests/sync': [...PLAIN, LABELS, 'manifests/krm'],
  'manifests/edits': ['core', LABELS, 'manifests/sync/package.ts', 'manifests/krm'],
  'manifests/jobs': [...READING, ...KINDS, 'stored/kept.ts', 'fast-json-patch'],
  'manifests/package': [...READING, ...KINDS, 'manifests/jobs', 'stored'],
  report: [...PLAIN, ...KINDS, 'manifests/krm', 'prom-client', 'picocolors', 'string-width', NODE],
  job: [...PRODUCT.filter((one) => !one.startsWith('commands')), 'kinds/worker/rollout/steering.ts', 'p-limit'],
  'commands/shared': PRODUCT,
  'commands/status': PRODUCT,
  'commands/diff': [...PRODUCT, 'diff', 'rfc6902'],
  'commands/scan': [...PRODUCT, 'kinds/worker', 'kinds/owned', 'kinds/*/scan.ts', 'kinds/*/backend/scan.ts', 'p-limit'],
  'commands/detach': [...PRODUCT, 'kinds/worker/scan'],
  'commands/workflows': [...PRODUCT, 'kinds/worker/versions'],
  'commands/init': [
    ...PRODUCT,
    'kinds/worker/init',
    'kinds/worker/deployment/subjects.ts',
    'kinds/worker/scan',
    'kinds/owned/init.ts',
    'commands/scan',
    'yaml',
    'package.json',
  ],
  'commands/restore': [...PRODUCT, 'kinds/worker/restored', 'commands/init'],
  'commands/argocd': [...PRODUCT, 'commander'],
  'commands/cli': [...PRODUCT, 'commands', 'functions', 'commander', 'package.json'],
  functions: PRODUCT,
  // It runs in a browser, so it takes only types from the kinds. Its bundle's test holds it to that.
  ui: ['core', 'kinds/index.ts', 'kinds/report.ts', 'stored/history.ts', 'react'],
  'index.ts': ['core', ...KINDS, 'kinds/*/types.ts', 'engine/plan', 'stored'],
};

function isUnder(pattern, path) {
  const expression = pattern.replaceAll('.', '\\.').replace('node:*', 'node:.+').replaceAll('*', '[^/]+');
  return new RegExp(`^${expression}(/|$)`).test(path);
}

/** Paths are written without `src/`. An import of types counts like any other. */
function importsOf(file) {
  const found = readFileSync(file, 'utf8').matchAll(
    /^(?:import|export) (?:[^;']*? from )?'([^']+)'|import\('([^']+)'\)/gm,
  );
  return [...found].map(([, plain, dynamic]) => {
    const name = plain ?? dynamic;
    const path = name.startsWith('.') ? posix.join(posix.dirname(file), name).replace(/\.js$/, '.ts') : name;
    return { path: path.replace(/^src\//, ''), isOnDemand: dynamic !== undefined };
  });
}

const isBackend = (path) => /\/backend(\/|\.ts$)/.test(path);

function refusals(file, imports) {
  const [folder] = Object.keys(ALLOWED)
    .filter((one) => isUnder(one, file))
    .sort((a, b) => b.length - a.length);
  if (folder === undefined) return [`${file}: its folder is not in the allow-list.`];
  const kind = file.split('/')[1];
  const allowed = [folder.replace('*', kind), ...ALLOWED[folder].map((one) => one.replace('$', kind))];
  // Otherwise a planner could reach a server through its own kind's backend, and a render would load gRPC.
  const isImpure = ({ path, isOnDemand }) =>
    file.startsWith('kinds/') &&
    !isBackend(file) &&
    isBackend(path) &&
    !(isOnDemand && file === `kinds/${kind}/index.ts`);
  return imports
    .filter((one) => isImpure(one) || !allowed.some((pattern) => isUnder(pattern, one.path)))
    .map(({ path }) => `${file}: ${folder} may not import ${path}.`);
}

/** The allow-list keeps folders out of circles. This keeps files out of them. */
function circles(graph) {
  const done = new Set();
  function visit(file, trail) {
    if (trail.includes(file)) return [`These import each other: ${trail.slice(trail.indexOf(file)).join(', ')}.`];
    if (done.has(file)) return [];
    done.add(file);
    return (graph.get(file) ?? []).flatMap(({ path }) => visit(path, [...trail, file]));
  }
  return [...graph.keys()].flatMap((file) => visit(file, []));
}

const files = ['src', 'functions'].flatMap((root) =>
  readdirSync(root, { recursive: true }).map((name) => `${root}/${name}`),
);
const graph = new Map(
  files
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file.replace(/^src\//, '').replace(/x$/, ''), importsOf(file)]),
);
const problems = [...[...graph].flatMap(([file, imports]) => refusals(file, imports)), ...circles(graph)];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
