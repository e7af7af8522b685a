import { once } from 'node:events';
import http from 'node:http';

import { atEnd } from '../support/scope.mjs';

/** A load balancer that sends each API request to the next server. Gives its `url`, and how many each `served`. */
export async function startRoundRobin(scope, servers) {
  const served = servers.map(() => 0);
  let turn = 0;
  const proxy = http.createServer((request, response) => {
    const isApi = request.url.startsWith('/api/');
    const index = (isApi ? turn++ : turn) % servers.length;
    if (isApi) served[index]++;
    const { url: path, method, headers } = request;
    const onward = http.request({ host: '127.0.0.1', port: servers[index].port, path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  atEnd(scope, () => {
    proxy.close(); // On Node 18 it returns nothing.
    proxy.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${proxy.address().port}`, served };
}
