import { operation, service } from 'nexus-rpc';

/** A Nexus service whose one operation answers with the build of the worker that served it. */
export const builds = service('builds', { served: operation<void, string>() });
