// JSON-RPC and HTTP at /mcp, where the official client never goes wrong.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { newObject, ok, query, refused } from '../support/api.mjs';
import { onEachStore, useCluster } from '../support/cluster.mjs';
import { times } from '../support/records.mjs';
import { post, request, toolCall } from './mcp.mjs';

const ping = request(1, 'ping');
const notification = { jsonrpc: '2.0', method: 'notifications/initialized' };

// The status, the error's code and id, the body, and any headers.
const faults = [
  [400, -32700, null, '{"jsonrpc":'],
  [400, -32700, null, ''],
  [400, -32600, null, '7'],
  [400, -32600, null, []],
  [400, -32600, null, times(51, () => ping)],
  [400, -32600, 1, { ...ping, jsonrpc: '1.0' }],
  [400, -32600, 1, { ...ping, method: 7 }],
  ...[null, undefined, true, {}].map((id) => [400, -32600, null, { ...ping, id }]),
  [200, -32601, 'a', request('a', 'resources/list')],
  [200, -32602, 1, request(1, 'ping', [])],
  [200, -32602, 1, request(1, 'initialize', {})],
  [200, -32602, 1, request(1, 'tools/call', {})],
  [200, -32602, 1, toolCall(1, 'list_objects', 'all')],
  [200, -32602, 1, request(1, 'prompts/get', { name: 'x' })],
  ...['application/json', 'text/event-stream', '*/*'].map((accept) => [406, -32000, null, ping, { accept }]),
  [415, -32000, null, ping, { 'content-type': 'text/plain' }],
  [400, -32000, null, ping, { 'mcp-protocol-version': '1999-01-01' }],
];

onEachStore((store) => {
  const cluster = useCluster(store);

  test('each fault has its status and its code', async () => {
    for (const [status, code, id, body, headers] of faults) {
      const answer = await ok(post(cluster.root, body, headers), status);
      assert.deepEqual([answer.jsonrpc, answer.error.code, answer.id], ['2.0', code, id], JSON.stringify(body));
    }
  });

  test('a stranger gets 401 whatever they send, and is pointed at no OAuth server', async () => {
    const { anonymous, url } = cluster.root.server;
    const calls = [toolCall(1, 'list_objects'), toolCall(1, 'get_record', { objectName: 'sys_user', recordId: 'x' })];
    const bodies = [ping, notification, [notification, ...calls], ...calls].map((body) => [body]);
    for (const [body, headers] of [...bodies, ...faults.map((fault) => fault.slice(3))]) {
      const response = await refused(post(anonymous, body, headers), 401, 'UNAUTHENTICATED');
      assert.equal(response.headers.get('www-authenticate'), 'Bearer');
    }
    assert.equal((await fetch(`${url}/.well-known/oauth-protected-resource`)).status, 404);
  });

  test('there are no streams and no sessions', async () => {
    for (const call of [cluster.root.get('/mcp', { accept: 'text/event-stream' }), cluster.root.delete('/mcp')])
      assert.equal((await refused(call, 405, 'METHOD_NOT_ALLOWED')).headers.get('allow'), 'POST');
    const known = ['2024-11-05', '2025-03-26', '2025-06-18'];
    for (const protocolVersion of [...known, '2031-01-01']) {
      const { body, headers } = await post(cluster.root, request(1, 'initialize', { protocolVersion }));
      assert.equal(body.result.protocolVersion, known.includes(protocolVersion) ? protocolVersion : '2025-11-25');
      assert.equal(headers.get('mcp-session-id'), null);
    }
  });

  test('an id comes back as it was written', async () => {
    for (const id of ['0', '""', '"é"', '9007199254740993']) {
      const { text } = await post(cluster.root, `{"jsonrpc":"2.0","id":${id},"method":"ping"}`, {
        accept: 'Text/Event-Stream;q=0.5, application/json',
      });
      assert.equal(text, `{"jsonrpc":"2.0","id":${id},"result":{}}`);
    }
  });

  test('what is owed no answer gets 202 without a body', async () => {
    for (const body of [notification, [notification, notification], { jsonrpc: '2.0', id: 1, result: {} }]) {
      const { status, text } = await post(cluster.root, body);
      assert.deepEqual([status, text], [202, '']);
    }
  });

  test('a batch runs in order, and each message stands alone', async () => {
    const objectName = await newObject(cluster.root, { name: 'text' });
    const make = (id, data) => toolCall(id, 'create_record', { objectName, data });
    const batch = [
      make('made', { id: 'one' }),
      notification,
      make('again', { id: 'one' }),
      make(undefined, { id: 'two' }),
      toolCall('read', 'get_record', { objectName, recordId: 'one' }),
    ];
    const answers = await ok(post(cluster.root, batch), 200);
    assert.deepEqual(
      answers.map(({ id, result, error }) => [id, error?.code ?? !result.isError]),
      [
        ['made', true],
        ['again', false],
        [null, -32600],
        ['read', true],
      ],
    );
    assert.deepEqual(await query(cluster.root, objectName, { fields: ['id'] }), [{ id: 'one' }]);
  });
});
