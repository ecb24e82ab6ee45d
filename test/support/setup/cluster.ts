import { once } from 'node:events';
import { createServer } from 'node:http';
import { startControlPlane } from '../cluster/control-plane.js';

/** Offers one control plane to all the test files. It starts when the first of them asks: see `joinCluster`. */
export default async function setup(): Promise<() => Promise<void>> {
  let started: ReturnType<typeof startControlPlane> | undefined;
  const server = createServer((_, response) => {
    started ??= startControlPlane({ cron: false, crds: true });
    started.then(
      ({ api }) => response.end(JSON.stringify(api.access)),
      (error) => {
        started = undefined;
        response.writeHead(500).end(`${error}`);
      },
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.env.SHARED_CLUSTER = `http://127.0.0.1:${server.address().port}`;
  return async () => {
    server.close().closeAllConnections();
    await (await started)?.stop();
  };
}
