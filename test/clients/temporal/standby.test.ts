import { expect, test } from 'vitest';
import { factOf } from '../../../src/clients/temporal/errors.js';
import { connectTo, refuse } from './frontend.js';

const DOWN = 'no poller seen for task queue recently, worker may be down';
const named = (clusterName: string) => () => ({ clusterName });

test.for([
  [
    'the standby',
    ['east', 'west'],
    named('east'),
    'Namespace shop is active in cluster west. ADDRESS is the standby cluster east. Point the connection at west. Temporal said: ',
  ],
  [
    'a cluster that does not give its name',
    ['east', 'west'],
    refuse(7, 'Request unauthorized.'),
    'Namespace shop is active in cluster west. Check that ADDRESS is that cluster, and not a standby. Temporal said: ',
  ],
  ['the active cluster', ['east', 'west'], named('west'), ''],
  ['a namespace’s only cluster', ['west'], refuse(7, 'Request unauthorized.'), ''],
])('“worker may be down” from %s', async ([, names, GetClusterInfo, lead], context) => {
  const clusters = names.map((clusterName) => ({ clusterName }));
  const { connections, address } = await connectTo(context, {
    DescribeWorkerDeployment: refuse(9, DOWN),
    DescribeSchedule: refuse(9, DOWN),
    DescribeNamespace: () => ({ replicationConfig: { activeClusterName: 'west', clusters } }),
    GetClusterInfo,
  });
  const error = `${lead.replace('ADDRESS', address)}${DOWN} (FAILED_PRECONDITION)`;
  for (const method of ['describeWorkerDeployment', 'describeSchedule']) {
    const read = () =>
      connections.call({ connection: 'default', namespace: 'shop' }, (to) => to.workflowService[method]({}));
    expect(await factOf(read)).toEqual({ state: 'failed', error });
  }
});
