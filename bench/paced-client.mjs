// An open-loop load: requests fall due at a fixed rate, and each one's latency counts from when it was due.
// It reads `{ port, request, expected?, rate, seconds }` from its input, and prints the percentiles in milliseconds.
// It is a process of its own, so that no other work and no large heap can pause it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { json } from 'node:stream/consumers';

import { percentile } from './report.mjs';

const { port, request, expected, rate, seconds } = await json(process.stdin);
const connections = 32;
const warmUp = Math.ceil(rate / 2); // Half a second, in which V8 compiles this file, is not counted.
const total = warmUp + Math.ceil(rate * seconds);

// Node's timers have steps of 1 ms, and spinning would take a core. So it naps, and looks for replies in between.
const longestNap = 0.1;
const cell = new Int32Array(new SharedArrayBuffer(4));

const [latencies, lateness] = [new Float64Array(total), new Float64Array(total)];
const [bytes, buffer] = [Buffer.from(request), Buffer.alloc(65_536)];
const idle = [];
let [start, sent, answered] = [0, 0, 0];
const dueAt = (index) => start + (1000 * index) / rate;

function receive(connection, length) {
  const text = (connection.unread += buffer.latin1Slice(0, length));
  const bodyStart = text.indexOf('\r\n\r\n') + 4;
  if (bodyStart < 4 || text.length < bodyStart + Number(/content-length: (\d+)/i.exec(text)[1])) return;
  latencies[connection.index] = performance.now() - dueAt(connection.index);
  assert.ok(text.startsWith('HTTP/1.1 200') && (!expected || text.slice(bodyStart) === expected), text);
  connection.unread = '';
  idle.push(connection);
  answered++;
}

async function connect() {
  const connection = { unread: '' };
  const onread = { buffer, callback: (length) => receive(connection, length) };
  connection.socket = net.connect({ host: '127.0.0.1', port, noDelay: true, onread });
  connection.socket.on('end', () => assert.fail('The server closed a connection.'));
  await once(connection.socket, 'connect');
  idle.push(connection);
}

function report() {
  const [all, late] = [latencies, lateness].map((values) => values.subarray(warmUp).sort());
  const { user, system } = process.cpuUsage();
  const busy = (user + system) / (10 * performance.now());
  console.log(
    JSON.stringify({ median: percentile(all, 0.5), tail: percentile(all, 0.99), late: percentile(late, 0.5), busy }),
  );
  for (const { socket } of idle) socket.destroy();
}

function turn() {
  if (answered === total) return report();
  const wait = sent < total && idle.length > 0 ? dueAt(sent) - performance.now() : longestNap;
  if (wait > 0) Atomics.wait(cell, 0, 0, Math.min(wait, longestNap));
  while (sent < total && idle.length > 0 && dueAt(sent) <= performance.now()) {
    const connection = idle.pop();
    connection.index = sent;
    lateness[sent] = performance.now() - dueAt(sent);
    sent++;
    connection.socket.write(bytes);
  }
  setImmediate(turn);
}

await Promise.all(Array.from({ length: connections }, connect));
start = performance.now();
turn();
