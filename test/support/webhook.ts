import { createServer } from 'node:http';

/** A receiver on loopback. Set `answer` to an HTTP status, or to `hang`. `accepted` has the bodies that it answered with 200. */
export async function startWebhook(onTestFinished: (stop: () => unknown) => void) {
  const hook = { url: '', answer: 200 as number | 'hang', paths: [] as string[], received: [], accepted: [] };
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || 'null');
    hook.paths.push(request.url);
    hook.received.push(body);
    if (hook.answer === 'hang') return;
    if (hook.answer === 200) hook.accepted.push(body);
    response.writeHead(hook.answer, { location: '/elsewhere' }).end(`answer-to ${hook.url}`);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  hook.url = `http://127.0.0.1:${server.address().port}/hooks/s3cr3t`;
  return hook;
}
