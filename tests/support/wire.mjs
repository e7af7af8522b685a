// HTTP by hand, for what `fetch` will not send or show.
import { once } from 'node:events';
import net from 'node:net';

import { atEnd } from './scope.mjs';

/** A request's line and headers, for a path under /api/v1. */
export function head(method, path, headers = {}) {
  const lines = Object.entries({ host: '127.0.0.1', ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${method} /api/v1${path} HTTP/1.1\r\n${lines.join('')}\r\n`;
}

/** The headers of a JSON request by this caller. */
export const from = (caller) => ({ authorization: `Bearer ${caller.token}`, 'content-type': 'application/json' });

/** One connection. `read` gives the next response as `{ status, text, body }`, or null once the server has closed. */
export async function connect(scope, server) {
  const socket = net.connect({ host: '127.0.0.1', port: server.port, noDelay: true });
  atEnd(scope, () => socket.destroy());
  await once(socket, 'connect');
  socket.setTimeout(20_000, () => socket.destroy(new Error('The server neither answered nor closed.')));
  const chunks = socket[Symbol.asyncIterator]();
  let unread = Buffer.alloc(0);

  function takeResponse() {
    const bodyStart = unread.indexOf('\r\n\r\n') + 4;
    if (bodyStart < 4) return null;
    const headers = unread.toString('latin1', 0, bodyStart);
    const end = bodyStart + Number(headers.match(/^content-length: (\d+)/im)?.[1] ?? 0);
    if (unread.length < end) return null;
    const text = unread.toString('utf8', bodyStart, end);
    unread = unread.subarray(end);
    return { status: Number(headers.split(' ')[1]), text, body: text ? JSON.parse(text) : undefined };
  }

  async function read() {
    for (;;) {
      const response = takeResponse();
      if (response) return response;
      const { value, done } = await chunks.next();
      if (done) return null;
      unread = Buffer.concat([unread, value]);
    }
  }

  /** In place of `read`, for a stream: its raw text, once that holds `mark`. */
  async function readUntil(mark) {
    while (!unread.includes(mark)) unread = Buffer.concat([unread, (await chunks.next()).value]);
    return unread.toString();
  }

  /** Settles once the kernel has taken all of it, or the connection has failed. */
  const write = (data) => new Promise((resolve) => socket.write(data, resolve));

  return { write, read, readUntil };
}
