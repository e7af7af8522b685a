// The official MCP client, connected to a server.
import assert from 'node:assert/strict';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { atEnd } from '../support/scope.mjs';

export const exposed = { exposed: true, description: 'An action that agents may run, described at some length.' };

/** Gives `{ client, use, fails }`: a tool's result, and the text of its refusal, which must match. */
export async function connect(t, { server, token }) {
  const client = new Client({ name: 'lockstep-tests', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/api/v1/mcp', server.url), { requestInit }));
  atEnd(t, () => client.close());

  async function use(name, args) {
    const { isError, content } = await client.callTool({ name, arguments: args });
    assert.ok(!isError, content[0].text);
    return JSON.parse(content[0].text);
  }
  async function fails(name, args, pattern) {
    const { isError, content } = await client.callTool({ name, arguments: args });
    assert.equal(isError, true, content[0].text);
    assert.match(content[0].text, pattern);
    return content[0].text;
  }
  return { client, use, fails };
}

/** Posts a raw body, and gives the response. */
export const post = (caller, body, headers) =>
  caller.post('/mcp', body, { accept: 'application/json, text/event-stream', ...headers });

export const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
export const toolCall = (id, name, args) => request(id, 'tools/call', { name, arguments: args });
