// Argo CD says only that it has run an action. So the Job that it made is looked for, and followed to its end.
import { MINUTE, SECOND } from '../core/duration.js';
import { GROUP, type Strings } from '../core/labels.js';
import {
  ApiError,
  type Application,
  getResource,
  getTree,
  postAction,
  type ResourceRef,
  type TreeNode,
} from './argo.js';
import type { Choice } from './offers.js';
import type { Package } from './packages.js';
import { type ConfigMap, historyIn } from './records.js';

export interface Progress {
  readonly state: 'running' | 'done' | 'failed';
  readonly message: string;
  /** The words of Argo CD or of the Job. */
  readonly details?: string | undefined;
}

export interface Request {
  readonly application: Application;
  readonly pkg: Package;
  readonly worker: string;
  readonly choice: Choice;
}

interface Job {
  readonly metadata: { readonly creationTimestamp: string };
  readonly spec: { readonly template: { readonly metadata?: { labels?: Strings; annotations?: Strings } } };
  readonly status?: { readonly conditions?: readonly { type: string; status: string; message?: string }[] };
}

interface Pod {
  readonly status?: { readonly containerStatuses?: readonly { state?: { terminated?: { message?: string } } }[] };
}

const SLOW = MINUTE;

const commandOf = ({ action }: Choice) => action.split('-')[1];

function childrenOf(nodes: readonly TreeNode[], { kind, name, namespace }: ResourceRef): TreeNode[] {
  return nodes.filter(({ parentRefs = [] }) =>
    parentRefs.some((one) => one.kind === kind && one.name === name && one.namespace === namespace),
  );
}

/** Tells `show` how it goes, until the Job has ended or `signal` aborts. It never throws. */
export async function runAction(request: Request, show: (progress: Progress) => void, signal: AbortSignal) {
  const { application, pkg, worker, choice } = request;
  const { sweep } = pkg;
  if (!sweep) return show({ state: 'failed', message: 'The Application has no sweep to run it. Sync it first.' });
  show({ state: 'running', message: 'Starting a Job…' });
  let seen: Set<string>;
  try {
    seen = new Set(childrenOf(await getTree(application), sweep).map(({ uid }) => uid));
    await postAction(application, sweep, choice.action, { worker, ...choice.parameters });
  } catch (error) {
    return show({ state: 'failed', message: whyRefused(error, choice), details: (error as Error).message });
  }

  const began = Date.now();
  let ours: TreeNode | undefined;
  while (!signal.aborted) {
    try {
      ours ??= await findJob(request, childrenOf(await getTree(application), sweep), seen);
      const result = ours && (await resultOf(request, ours));
      if (result) return show(result);
    } catch {
      // The Job runs on, whatever becomes of one look at it.
    }
    const hint = Date.now() > began + SLOW ? ' It is taking long. Its pod is in the Application’s tree.' : '';
    show({ state: 'running', message: `${ours ? `Job ${ours.name} is running…` : 'Starting a Job…'}${hint}` });
    await new Promise((done) => setTimeout(done, SECOND));
  }
}

function whyRefused(error: unknown, { action }: Choice): string {
  if (!(error instanceof ApiError)) return 'Argo CD did not answer, so it may have run or not. Look at the history.';
  if (error.status === 401) return 'Nothing was done, because your session has ended. Log in again.';
  if (error.status === 403)
    return `Nothing was done, because you may not run it. In Argo CD’s RBAC, it needs action/batch/CronJob/${action}.`;
  return 'Argo CD did not run it. Check that its argocd-cm has the actions of temporal-gitops.';
}

/** The CronJob's other new Jobs are its sweeps, and other people's commands. */
async function findJob({ application, worker, choice }: Request, jobs: readonly TreeNode[], seen: Set<string>) {
  for (const node of jobs.filter(({ uid }) => !seen.has(uid))) {
    const { labels, annotations } = (await getResource<Job>(application, node))?.spec.template.metadata ?? {};
    if (labels?.['app.kubernetes.io/component'] === commandOf(choice) && annotations?.[`${GROUP}/worker`] === worker)
      return node;
    if (labels) seen.add(node.uid);
  }
  return undefined;
}

async function resultOf(request: Request, node: TreeNode): Promise<Progress | undefined> {
  const job = await getResource<Job>(request.application, node);
  if (!job) return { state: 'failed', message: `Job ${node.name} was deleted before its result was seen.` };
  const ended = (type: string) => job.status?.conditions?.find((one) => one.type === type && one.status === 'True');
  if (ended('Complete')) return { state: 'done', message: `Done. Job ${node.name} succeeded.` };
  const failed = ended('Failed');
  if (!failed) return undefined;
  const details = (await recordedError(request, job)) ?? (await lastWords(request, node)) ?? failed.message;
  return { state: 'failed', message: `Job ${node.name} failed.`, details };
}

async function recordedError({ application, pkg, worker, choice }: Request, { metadata }: Job) {
  const history = await historyIn(await getResource<ConfigMap>(application, pkg.history));
  if (typeof history === 'string') return undefined;
  const isOurs = ({ type, action, worker: key, time }: (typeof history)[number]) =>
    type === 'command' && action === commandOf(choice) && key === worker && time >= metadata.creationTimestamp;
  return history.filter(isOurs).at(-1)?.error;
}

/** Kubernetes keeps the end of a failed pod's log on the pod, where reading it needs no right to logs. */
async function lastWords({ application }: Request, job: TreeNode): Promise<string | undefined> {
  const [pod] = childrenOf(await getTree(application), job);
  const statuses = pod && (await getResource<Pod>(application, pod))?.status?.containerStatuses;
  const text = statuses?.map(({ state }) => state?.terminated?.message).find(Boolean) ?? '';
  return (/^error: (.*)/ms.exec(text)?.[1] ?? text).trim() || undefined;
}
