import { status } from '@grpc/grpc-js';
import type { TestTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';

/** What someone else sees of, and does to, a server's namespaces. */
export function outsider({ connection, namespace: register }: TestTemporal) {
  const describe = (namespace: string) =>
    connection.workflowService.describeNamespace({ namespace }).catch((error) => {
      if (error.code !== status.NOT_FOUND) throw error;
    });
  const idOf = async (name: string) => (await describe(name))?.namespaceInfo.id;
  async function remove(name: string) {
    if (!(await idOf(name))) return;
    await connection.operatorService.deleteNamespace({ namespace: name });
    await waitUntil(`${name} to go`, async () => !(await idOf(name)));
  }
  return {
    describe,
    idOf,
    remove,
    /** Deletes it if it is there, and makes a namesake. Gives the namesake's ID. */
    async replace(name: string) {
      await remove(name);
      await register(name);
      return idOf(name);
    },
  };
}
