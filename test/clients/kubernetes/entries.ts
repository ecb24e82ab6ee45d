import type { Ledger } from '../../../src/kinds/index.js';
import { applyEdits } from '../../../src/stored/ledger.js';

/** A change that adds one worker to a ledger. */
export const withWorker = (key: string) => (ledger: Ledger) => {
  const entry = {
    key,
    server: 't:7233',
    connection: 'default',
    temporalNamespace: 'ns',
    deploymentName: key,
    sunset: { scaledownDelay: 0, deleteDelay: 0, inactiveDelay: 0 },
    actAs: [],
    takeOverFrom: [],
    follower: false,
    deletionPolicy: 'delete',
  };
  return applyEdits(ledger, [{ table: 'workers', key, entry }]);
};
