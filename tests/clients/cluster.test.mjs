// A change on one replica shows at once in another's MCP tools and OpenAPI document. No message tells it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { crud } from '../support/access.mjs';
import { newKey } from '../support/accounts.mjs';
import { grant, newObject, newSet, newUser, ok, saveObject } from '../support/api.mjs';
import { onEachStore, useCluster } from '../support/cluster.mjs';
import { action, pure } from '../support/logic.mjs';
import { connect, exposed } from './mcp.mjs';

const documentOf = (caller) => ok(caller.get('/openapi.json'));

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  /** Each says whether the caller, on the second replica, is shown a field of the object. */
  async function probes(t, user, objectName, field) {
    const caller = user.on(cluster.servers[1]);
    const { client } = await connect(t, caller);
    const call = (name, args) => client.callTool({ name, arguments: { objectName, ...args } });
    const gives = async (result, text) => !(await result).isError && (await result).content[0].text.includes(text);
    return {
      describe_object: () => gives(call('describe_object'), `"${field}"`),
      validate_expression: () => gives(call('validate_expression', { expression: `record.${field}` }), '"ok":true'),
      query_records: () => gives(call('query_records', { where: { [field]: null } }), '"records"'),
      openapi: async () => field in ((await documentOf(caller)).components.schemas[objectName]?.properties ?? {}),
      docs: async () => (await caller.get('/docs')).text.includes(`<td>${field}<`),
    };
  }

  /** Each probe gets its own change, since the first to follow one brings the replica up to date for the rest. */
  async function follows(all, show, hide) {
    for (const [name, isShown] of Object.entries(all)) {
      assert.equal(await isShown(), false, name);
      const shown = await show();
      assert.equal(await isShown(), true, name);
      await hide(shown);
      assert.equal(await isShown(), false, name);
    }
  }

  test('a field that is added and removed', async (t) => {
    const { root } = cluster;
    const name = await newObject(root, { name: 'text' });
    await follows(
      await probes(t, root, name, 'added'),
      () => ok(saveObject(root, name, { name: 'text', added: 'number' })),
      () => ok(saveObject(root, name, { name: 'text' })),
    );
  });

  test('a grant that is given, and withdrawn by plain SQL', async (t) => {
    const { root, database } = cluster;
    const name = await newObject(root, { granted: 'text' });
    const [user, set] = [await newUser(root), await newSet(root, { [name]: crud })];
    await follows(
      await probes(t, user, name, 'granted'),
      () => grant(root, user, set),
      (id) => database.sql(`DELETE FROM sys_user_permission_set WHERE id = '${id}'`),
    );
  });

  test('an action that is exposed, and one that is switched off', async (t) => {
    const { root, peer } = cluster;
    const objectName = await newObject(root, { name: 'text' });
    const save = (rest) =>
      ok(saveObject(root, objectName, { name: 'text' }, { actions: [action('greet', pure('return 1;'), rest)] }));
    const { client, use } = await connect(t, peer);
    const tools = {
      list_actions: async () => (await use('list_actions')).totalCount === 1,
      run_action: async () =>
        !(await client.callTool({ name: 'run_action', arguments: { actionName: 'greet' } })).isError,
    };
    await follows(tools, () => save({ ai: exposed }), save.bind(null, {}));

    const turn = (enabled) => () => ok(root.post(`/actions/_activation/${objectName}/greet`, { enabled }));
    await save({ ai: exposed });
    await turn(false)();
    const openapi = async () => `/api/v1/actions/${objectName}/greet` in (await documentOf(peer)).paths;
    await follows({ ...tools, openapi }, turn(true), turn(false));
  });

  test('a key that is revoked', async (t) => {
    const server = cluster.servers[1];
    const [first, second] = [await newKey(cluster.root, server), await newKey(cluster.root, server)];
    const revoke = ({ id }) => ok(cluster.root.patch(`/data/sys_api_key/${id}`, { revoked: true }));
    const { client } = await connect(t, { server, token: first.key });
    await revoke(first);
    await assert.rejects(client.listTools(), { code: 401 });
    await documentOf(second);
    await revoke(second);
    await ok(second.get('/openapi.json'), 401);
  });
});
