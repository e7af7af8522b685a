// `lockstep watch` prints each event once, outlasts its server, and ends when it has to.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { newObject, newUser, ok, signIn } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { exits, fails, mockServer, start } from '../../support/commands.mjs';
import { freePort } from '../../support/processes.mjs';
import { startServer } from '../../support/server.mjs';

async function watching(caller, ...args) {
  const child = start(caller, 'watch', ...args);
  await child.printed(/Watching/, 'stderr');
  return child;
}

onEachStore((store) => {
  test('it resumes after a crash with what it missed, and ends when its session does', async (t) => {
    const { database, root: other } = await startCluster(t, store);
    const options = { database: database.url, port: await freePort() };
    const server = await startServer(t, options);
    const watcher = await signIn(server);
    const names = [await newObject(other, { a: 'text' })];
    const replay = await watching(watcher, '--type', 'object', '--since', '0', '--json');
    const views = await watching(watcher, '--org', 'active');

    await server.kill();
    names.push(await newObject(other, { a: 'text' }));
    await ok(other.put('/meta/dashboard/sales', { name: 'sales', label: 'Sales', widgets: [] }));
    await startServer(t, options);
    await replay.printed(new RegExp(names[1]));
    names.push(await newObject(watcher, { a: 'text' }));
    await replay.printed(new RegExp(names[2]));
    await views.printed(/sales.*\n/);

    await ok(watcher.post('/auth/sign-out', {}));
    for (const child of [replay, views]) assert.match((await exits(1, child)).stderr, /Reconnecting[^]*LOCKSTEP_TOKEN/);
    assert.deepEqual(
      replay.stdout.match(/.+/g).map((line) => JSON.parse(line).ref.name),
      names,
    );
    assert.match(views.stdout, /^\d{4}-\S+Z +1 {2}create {2}dashboard\/sales {2}by \S+\n$/);

    assert.match((await fails(other, 'watch', '--since', '9999')).stderr, /410 WATCH_CURSOR_GONE/);
    assert.match((await fails(await newUser(other), 'watch')).stderr, /403 FORBIDDEN/);
  });
});

test('it drops half an event, waits out a 503, and prints no escape', async (t) => {
  const event = (seq, name) =>
    `event: change\r\nid: ${seq}.x\r\ndata: ${JSON.stringify({ seq, op: 'create', ref: { type: 'doc', name } })}\r\n\r\n`;
  const stream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });
  const answers = [
    (response) => stream(response).end(event(1, 'a\x1b]0;b\x07\x9b') + event(2, 'c').slice(0, -2)),
    (response) => response.writeHead(503).end(),
    (response) => stream(response).end(event(2, 'c')),
    (response) => response.writeHead(410).end('{"code":"WATCH_CURSOR_GONE","error":"Gone."}'),
  ];
  const ids = [];
  const caller = await mockServer(t, ({ headers }, response) =>
    answers[ids.push(headers['last-event-id']) - 1](response),
  );
  const { stdout, stderr } = await fails(caller, 'watch');
  assert.deepEqual(stdout.match(/doc.*/g), ['doc/a\\u001b]0;b\\u0007\\u009b', 'doc/c']);
  assert.deepEqual(ids, [undefined, '1.x', '1.x', '2.x']);
  assert.match(stderr, /Gone\. \(410/);
});
