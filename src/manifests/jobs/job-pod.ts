import jsonPatch, { type Operation } from 'fast-json-patch';
import { shortHash } from '../../core/hash.js';
import {
  COMMIT_VARIABLE,
  CREDENTIALS_VARIABLE,
  REPORT_ONLY_VARIABLE,
  TOKENS_FOLDER,
  tokenFileOf,
} from '../../core/job-contract.js';
import { LABEL, type Strings } from '../../core/labels.js';
import type { Part } from '../../core/names.js';
import type { Phase } from '../../core/plan.js';
import { InputError } from '../../core/problem.js';
import type { Intent, Package } from '../../kinds/index.js';
import { KINDS } from '../../kinds/registry.js';
import { deepCopy, type Mapping, problemAt, setAt, valueAt } from '../krm/index.js';
import { MESH_MARKS } from './mesh.js';
import { jobOptions } from './options.js';

const CREDENTIALS = '/var/run/temporal-gitops';
/** Kubernetes' default. The kubelet replaces a token before it expires. */
const TOKEN_SECONDS = 3600;

/** The pod template of one phase's Job. */
export function podTemplate(pkg: Package, phase: Phase, moreArgs: readonly string[] = []): Mapping {
  const { stored, jobs } = pkg;
  const template = applyPod(pkg, phase, ['--phase', phase, '--digest', stored.digest, ...moreArgs]);
  if (phase === 'sweep') return forCronJob(pkg, template);
  if (jobs.engine !== 'argocd') return template;
  // Only hooks name the commit, so that a commit which changes nothing of ours changes no ordinary resource.
  return jobs.commit ? withVariable(template, COMMIT_VARIABLE, jobs.commit) : template;
}

/** It outlasts the Secrets that the Jobs mount, and must not have them. */
export function cleanupPod(pkg: Package, account: string): Mapping {
  // The user's patches may count on the credentials' volumes, so those go afterwards.
  const template = applyPod(pkg, 'cleanup', ['--clean-up']);
  const credentials = new Set(credentialVolumes(pkg.intent).map(({ volume }) => volume.name));
  function dropFrom(holder: Mapping, field: string): void {
    const list = holder[field];
    const rest = Array.isArray(list) ? list.filter(({ name }) => !credentials.has(name)) : [];
    setAt(holder, [field], rest.length > 0 ? rest : undefined);
  }
  const spec = valueAt(template, ['spec']) as Mapping;
  dropFrom(spec, 'volumes');
  for (const container of [spec.initContainers ?? [], spec.containers].flat())
    dropFrom(container as Mapping, 'volumeMounts');
  setAt(spec, ['serviceAccountName'], account);
  return forCronJob(pkg, template);
}

/** After a failed Job the CronJob is Degraded, which fails any sync of Argo CD that waits for it: the revert too. */
function forCronJob({ jobs }: Package, template: Mapping): Mapping {
  return jobs.engine === 'argocd' ? withVariable(template, REPORT_ONLY_VARIABLE, 'true') : template;
}

export function podLabels({ intent }: Package, part: Part): Strings {
  return {
    'app.kubernetes.io/name': 'temporal-gitops',
    'app.kubernetes.io/component': part,
    [LABEL.sync]: intent.name,
  };
}

/** The template of a pod that runs `apply`, within the restricted pod security standard. */
export function applyPod(pkg: Package, part: Part, args: readonly string[]): Mapping {
  const { intent, jobs, sync } = pkg;
  if (jobs.image === undefined) {
    const mend =
      'Set it to the temporal-gitops image in your registry. Only the Argo CD plugin has a default, which its sidecar takes from TEMPORAL_GITOPS_IMAGE.';
    throw new InputError(problemAt(sync, ['spec', 'image'], 'is missing, so the Jobs have nothing to run.', mend));
  }
  const volumes = credentialVolumes(intent);
  const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);
  const container = {
    name: 'temporal-gitops',
    image: jobs.image,
    args: ['apply', '--intent', `${intent.namespace}/${intent.name}`, ...args],
    env: [{ name: CREDENTIALS_VARIABLE, value: CREDENTIALS }],
    volumeMounts: unlessEmpty(
      volumes.map(({ folder, volume }) => ({
        name: volume.name,
        mountPath: `${CREDENTIALS}/${folder}`,
        readOnly: true,
      })),
    ),
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '512Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const { account, serviceAccountName, imagePullSecrets, mesh } = jobOptions(pkg);
  const marks = mesh && MESH_MARKS[mesh];
  return patched(pkg, {
    metadata: { labels: { ...podLabels(pkg, part), ...marks?.labels }, annotations: marks?.annotations },
    spec: {
      serviceAccountName: account,
      // A given account may turn its token off, and the Jobs cannot work without one.
      automountServiceAccountToken: serviceAccountName === undefined ? undefined : true,
      imagePullSecrets,
      restartPolicy: 'Never',
      // A Service named "temporal" would otherwise set TEMPORAL_ variables.
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [container],
      volumes: unlessEmpty(volumes.map(({ volume }) => volume)),
    },
  });
}

/** Added after the user's patches, whose paths count the variables. */
function withVariable(template: Mapping, name: string, value: string): Mapping {
  const containers = valueAt(template, ['spec', 'containers']);
  const ours = (Array.isArray(containers) ? containers : []).find((one) => one.name === 'temporal-gitops');
  ours?.env?.push({ name, value });
  return template;
}

function credentialVolumes(intent: Intent) {
  const secrets = secretsOf(intent).map(({ name, optional }) => ({
    folder: name,
    volume: { name: `secret-${shortHash(name, 10)}`, secret: { secretName: name, optional } },
  }));
  const audiences = new Set(
    intent.connections.flatMap(({ serviceAccountToken }) => serviceAccountToken?.audience ?? []),
  );
  const sources = [...audiences].map((audience) => ({
    serviceAccountToken: { audience, expirationSeconds: TOKEN_SECONDS, path: tokenFileOf(audience) },
  }));
  const tokens = { folder: TOKENS_FOLDER, volume: { name: 'temporal-tokens', projected: { sources } } };
  return sources.length > 0 ? [...secrets, tokens] : secrets;
}

/** A pod waits for the Secrets that every pass needs. One that only some step needs must not hold up the rest. */
function secretsOf(intent: Intent) {
  const needs = KINDS.map(({ manifest }) => manifest.credentials(intent));
  const used = new Set(needs.flatMap(({ connections }) => connections));
  const secrets = [
    ...needs.flatMap((need) => need.secrets ?? []),
    ...(intent.notifications ?? []).map(({ urlSecretRef }) => ({ name: urlSecretRef.name, required: false })),
    ...intent.connections.flatMap(({ name, tls, mutualTLSSecretRef, apiKeySecretRef, oauth2 }) =>
      [tls?.caSecretRef, mutualTLSSecretRef, apiKeySecretRef, oauth2?.clientSecretRef].flatMap((secret) =>
        secret ? { name: secret.name, required: used.has(name) } : [],
      ),
    ),
  ];
  const required = new Set(secrets.filter((secret) => secret.required).map(({ name }) => name));
  return [...new Set(secrets.map(({ name }) => name))]
    .sort()
    .map((name) => ({ name, optional: required.has(name) ? undefined : true }));
}

function patched({ jobs, sync }: Package, template: Mapping): Mapping {
  // An undefined field must be absent to a patch, as it is in the output.
  const result = deepCopy(template) as Mapping;
  const problems = jobs.patches.flatMap((patch, index) => {
    try {
      jsonPatch.applyOperation(result, deepCopy(patch) as Operation, true);
      return [];
    } catch (error) {
      // The library's message goes on to quote the patch, whose value may be a secret.
      const [why] = (error as Error).message.split('\n');
      const mend = 'Paths start at the pod template, such as /spec/containers/0/resources; add a missing parent first.';
      return [problemAt(sync, ['spec', 'jobPatches', index], `does not apply to the Jobs: ${why}.`, mend)];
    }
  });
  if (problems.length > 0) throw new InputError(...problems);
  return result;
}
