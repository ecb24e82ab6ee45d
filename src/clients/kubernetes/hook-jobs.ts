import { LABEL } from '../../core/labels.js';
import { MARK } from '../../core/package.js';
import type { Api } from './api.js';
import type { SyncRef } from './kinds.js';
import { listKind } from './objects.js';

/** When the latest hook Job of each sort was created, or 0 if there is none. */
export interface HookTimes {
  readonly deploy: number;
  readonly teardown: number;
}

export async function hookTimes(api: Api, { namespace, name }: SyncRef): Promise<HookTimes> {
  const listing = {
    kind: 'Job',
    namespace,
    query: { labelSelector: `${LABEL.sync}=${name}` },
    metadataOnly: true,
  } as const;
  const jobs = await listKind(api, listing, ({ metadata }) => [metadata]);
  const latest = (...phases: string[]) =>
    jobs
      .filter(({ annotations }) => phases.includes(annotations?.[MARK.emitted] ?? ''))
      .reduce((last, { creationTimestamp }) => Math.max(last, Date.parse(creationTimestamp)), 0);
  return { deploy: latest('prepare', 'sync'), teardown: latest('teardown') };
}
