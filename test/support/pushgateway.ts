import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Holds one group as a Pushgateway does: PUT replaces it, POST replaces the gauges that it has, and DELETE empties it. */
export async function startGateway(onTestFinished) {
  let lines: string[] = [];
  const nameOf = (line: string) => line.split(/[{ ]/)[0];
  const server = createServer(async (request, response) => {
    const sent = (await text(request)).split('\n').filter((line) => /^\w/.test(line));
    const kept = request.method === 'POST' ? lines.filter((line) => !sent.map(nameOf).includes(nameOf(line))) : [];
    lines = [...kept, ...sent];
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const short = (line: string) =>
    line.replace(/^temporal_gitops_|worker=.*deployment="[^"]*",?/g, '').replace('{}', '');
  return { url: `http://127.0.0.1:${server.address().port}`, series: () => lines.map(short) };
}
