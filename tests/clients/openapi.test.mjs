// The OpenAPI document: valid, true to real replies, and only of what the caller may use.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, test } from 'node:test';

import SwaggerParser from '@apidevtools/swagger-parser';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

import { allow, crud } from '../support/access.mjs';
import { adminLogin, newObject, newUser, ok, signIn } from '../support/api.mjs';
import { onEachStore, useCluster } from '../support/cluster.mjs';
import { action, formula, pure } from '../support/logic.mjs';
import { lookup, optionsOf } from '../support/records.mjs';
import { saveEveryType } from './every-type.mjs';

async function documentOf(caller) {
  const document = await ok(caller.get('/openapi.json'));
  await SwaggerParser.validate(structuredClone(document));
  return document;
}

const operationsOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );

const idsOn = (document, object) =>
  operationsOf(document)
    .filter(({ tags }) => tags[0] === object)
    .map(({ operationId }) => operationId.split('.')[1])
    .sort()
    .join(' ');

/** Gives a function that says what is wrong with a value, by a schema of the document. It is strict about schemas. */
function checkerFor(document) {
  const ajv = addFormats(
    new Ajv({ allowUnionTypes: true, validateSchema: true, code: { optimize: false }, inlineRefs: false }),
  );
  const local = (schema) => JSON.parse(JSON.stringify(schema).replaceAll('#/components/schemas/', 'urn:schema:'));
  for (const [name, schema] of Object.entries(document.components.schemas))
    ajv.addSchema(local(schema), `urn:schema:${name}`);
  return (schema, value) => (ajv.validate(local(schema), value) ? '' : ajv.errorsText());
}

onEachStore((store) => {
  const cluster = useCluster(store, { env: { LOCKSTEP_SECRET_KEY: 'ab'.repeat(32) } });
  let sample, document, faultsOf;

  before(async () => {
    sample = await saveEveryType(cluster.root, 'sample');
    document = await documentOf(cluster.root);
    faultsOf = checkerFor(document);
  });

  test('each operation has its own id, and the parameters of its path', () => {
    const operations = operationsOf(document);
    assert.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);
    for (const { path, parameters = [] } of operations) {
      const declared = parameters.filter((parameter) => parameter.in === 'path').map(({ name }) => `{${name}}`);
      assert.deepEqual(declared, path.match(/{\w+}/g) ?? []);
    }
  });

  test('it takes one round', async () => {
    const { headers } = await cluster.root.get('/openapi.json', { 'x-os-debug-timing': '1' });
    assert.match(headers.get('server-timing'), /rounds;desc="1"/);
  });

  test('the sample has every field type of the protocol', () => {
    const file = new URL('node_modules/@objectstack/spec/json-schema/data/FieldType.json', import.meta.url);
    const types = new Set(Object.values(sample.fields).map(({ type }) => type));
    assert.deepEqual([...types].sort(), JSON.parse(fs.readFileSync(file)).enum.sort());
  });

  test("every operation's real requests and replies fit its schemas", async () => {
    const { root } = cluster;
    const untried = new Set(
      operationsOf(document)
        .filter(({ path }) => !/\/(desk|sys|t)_/.test(path))
        .map(({ operationId }) => operationId),
    );
    async function call(operationId, status, { body, search = '', caller = root, headers, ...inPath } = {}) {
      const { path, method, requestBody, responses, parameters } = operationsOf(document).find(
        (each) => each.operationId === operationId,
      );
      for (const [key] of new URLSearchParams(search))
        assert.ok(
          parameters.some(({ name }) => name === key),
          key,
        );
      if (requestBody && status < 300) assert.equal(faultsOf(requestBody.content['application/json'].schema, body), '');
      const url = path.slice('/api/v1'.length).replace(/{(\w+)}/g, (_, name) => inPath[name]) + search;
      const reply = await ok(method === 'get' ? caller.get(url) : caller[method](url, body, headers), status);
      const { content } = document.components.responses[responses[status].$ref?.split('/').at(-1)] ?? responses[status];
      const schema = content?.['application/json'].schema;
      if (schema) assert.equal(faultsOf(schema, reply), '', `${operationId} ${status}`);
      untried.delete(operationId);
      return reply;
    }

    const { id, record } = await call('sample.create', 201, { body: sample.values });
    assert.deepEqual(Object.keys(record), document.components.schemas.sample.required);
    const empty = await call('sample.create', 201, { body: { title: 'Empty', a_select: null } });
    const expand = document.components.schemas['sample.reference'].enum;
    const expanded = (await call('sample.get', 200, { id, search: `?expand=${expand}` })).record;
    assert.deepEqual(
      [expanded.a_tree.title, expanded.lookups[0].id, expanded.a_user.id],
      ['Parent', record.a_lookup, root.id],
    );
    await call('sample.list', 200, { search: `?expand=${expand}&sort=-title&top=9&skip=0&count=false` });
    await call('sample.list', 200, {
      search: '?select=title,a_time&search=full&searchFields=title&filter={"stars":4}',
    });
    const where = {
      $or: [
        { stars: { $gte: 4 }, a_tags: { $contains: 'any' } },
        { a_date: null, $not: { a_json: { $null: true } } },
      ],
    };
    assert.equal(
      (await call('sample.query', 200, { body: { where, expand: { a_lookup: { fields: ['name'] } } } })).total,
      1,
    );
    await call('sample.query', 200, {
      body: { groupBy: ['a_select'], aggregations: [{ function: 'sum', field: 'stars', alias: 's' }] },
    });
    await call('sample.update', 200, { id: empty.id, body: sample.values });
    await call('sample.clone', 201, { id, body: { overrides: { title: 'Copy' } } });
    await call('sample.createMany', 201, { body: [sample.values, { id: 'given', title: 'Given' }] });
    const records = [id, 'missing'].map((each) => ({ id: each, data: { a_text: null } }));
    assert.equal((await call('sample.updateMany', 200, { body: { records } })).failed, 1);
    await call('sample.batch', 200, { body: { operation: 'upsert', records: [{ id, data: { stars: 1 } }] } });
    await call('sample.deleteMany', 200, { body: { ids: ['given'], options: { atomic: true } } });
    await call('batch', 200, {
      body: {
        operations: [
          { object: 'sample', data: { title: 'x' } },
          { object: 'sample', action: 'delete', id: empty.id },
        ],
      },
    });
    await call('sample.import', 200, { body: { csv: 'title,stars\nGood,2\nBad,9\n' } });
    await call('sample.export', 200, { search: '?format=csv&fields=title&orderby=title:desc&limit=1&header=false' });
    const guest = await newUser(root);
    const share = await call('sample.share', 201, { id, body: { recipientId: guest.id } });
    await call('sample.listShares', 200, { id });
    await call('sample.unshare', 204, { id, shareId: share.id });
    assert.equal((await call('sample.action.twice', 200, { body: { params: { n: 2, a_select: 'red' } } })).data, 4);

    await call('sample.create', 400, { body: {} });
    await call('sample.list', 401, { caller: root.server.anonymous });
    await call('sample.list', 403, { caller: guest });
    await call('sample.get', 404, { id: 'missing' });
    await call('sample.update', 409, { id, body: {}, headers: { 'if-match': '2001-01-01T00:00:00.000Z' } });
    await call('sample.action.twice', 400, { body: {} });
    await call('sample.delete', 200, { id });

    await call('signIn', 200, { body: adminLogin });
    await call('signIn', 401, { body: { ...adminLogin, password: 'wrong' } });
    const caller = await signIn(root.server);
    await call('createKey', 201, { caller, body: { name: 'Key' } });
    for (const operationId of ['getSession', 'signOut', 'getSession']) await call(operationId, 200, { caller });
    assert.deepEqual([...untried], []);
  });

  test("the records of the app's and the server's own objects fit their schemas", async () => {
    const objects = document.tags.map(({ name }) => name).filter((name) => /^(desk|sys)_/.test(name));
    assert.ok(objects.includes('sys_user') && objects.includes('desk_ticket'));
    for (const object of objects.filter((name) => `${name}.query` in document.components.schemas)) {
      const schema = { type: 'array', items: { $ref: `#/components/schemas/${object}` } };
      const { status, body } = await cluster.root.get(`/data/${object}`);
      assert.deepEqual([status, faultsOf(schema, body.records)], [200, ''], object);
    }
  });

  test('the schemas refuse what the server refuses, or would not save', async () => {
    const schema = { $ref: '#/components/schemas/sample.create' };
    const refused = {
      title: [undefined, null, 'x'.repeat(21)],
      stars: [0, 6],
      a_number: ['many'],
      a_boolean: ['maybe'],
      a_email: ['ann'],
      a_date: ['2026-02-30'],
      a_datetime: ['soon'],
      a_time: ['9:30'],
      a_select: ['blue'],
      selects: [['blue']],
      lookups: [[7]],
      a_location: [{ lat: 1 }],
      a_address: [{ town: 'Lund' }],
      a_vector: [['a']],
      a_repeater: [[1]],
      a_formula: [1],
      unknown: [1],
    };
    for (const [field, values] of Object.entries(refused)) {
      for (const body of values.map((value) => ({ title: 'x', [field]: value }))) {
        assert.notEqual(faultsOf(schema, body), '', field);
        await ok(cluster.root.post('/data/sample', body), 400);
      }
    }
    for (const field of ['fixed', 'a_autonumber', 'a_summary', 'created_at']) {
      assert.match(faultsOf(schema, { title: 'x', [field]: '1' }), /additional/);
      assert.equal(document.components.schemas.sample.properties[field].readOnly, true);
    }
  });

  test('a stranger is told how to sign in, and of no object', async () => {
    const { anonymous } = cluster.root.server;
    const open = await documentOf(anonymous);
    assert.deepEqual(open.paths['/api/v1/auth/sign-in/email'].post.security, []);
    for (const path of ['/openapi.json', '/docs']) {
      const { status, text, headers } = await anonymous.get(path);
      assert.deepEqual([status, headers.get('cache-control')], [200, 'no-store']);
      assert.doesNotMatch(text, /desk_|sys_|sample/);
    }
  });

  test('a member is told what their grants allow, and of no hidden field or object', async () => {
    const { root } = cluster;
    const salary = { type: 'select', options: optionsOf({ lavish: 'Lavish' }) };
    const fields = {
      name: 'text',
      grade: 'number',
      salary,
      derived: formula('record.salary'),
      firm: lookup('desk_company'),
    };
    const actions = [
      action('ask', pure('return;'), { params: [{ name: 'band', field: 'salary' }] }),
      action('gated', pure('return;'), { requiredPermissions: ['manage_metadata'] }),
    ];
    const [edited, read, dropBox] = [
      await newObject(root, fields, { actions }),
      await newObject(root, { name: 'text' }),
      await newObject(root, { name: 'text' }),
    ];
    const user = await newUser(root);
    await allow(
      root,
      user,
      { [edited]: crud, [read]: { allowRead: true }, [dropBox]: { allowCreate: true } },
      {
        fields: {
          [`${edited}.salary`]: { readable: false, editable: false },
          [`${edited}.grade`]: { readable: true, editable: false },
        },
      },
    );
    const theirs = await documentOf(user);
    assert.doesNotMatch(JSON.stringify(theirs), /salary|lavish|derived|gated|desk_|sample/);
    assert.deepEqual(
      [idsOn(theirs, read), idsOn(theirs, dropBox)],
      ['get list query', 'batch create createMany import'],
    );
    assert.ok(`/api/v1/actions/${edited}/ask` in theirs.paths);
    const has = (suffix, field) => field in theirs.components.schemas[edited + suffix].properties;
    assert.deepEqual(
      ['', '.filter', '.create', '.update'].map((suffix) => has(suffix, 'grade')),
      [true, true, false, false],
    );
    assert.deepEqual(theirs.components.schemas[`${edited}.read`].properties.firm.type, ['string', 'null']);
  });

  test("an object's `enable` decides its routes", async () => {
    const cases = [
      [{ apiEnabled: false }, ''],
      [{ apiMethods: [] }, ''],
      [{ apiMethods: ['get'] }, 'get'],
      [{ apiMethods: ['list'] }, 'export list query'],
      [{ apiMethods: ['get', 'create'] }, 'clone create get import'],
      [{ apiMethods: ['get', 'create'], clone: false }, 'create get import'],
      [{ apiMethods: ['delete', 'bulk'] }, 'batch delete deleteMany'],
    ];
    const names = [];
    for (const [enable] of cases) names.push(await newObject(cluster.root, { name: 'text' }, { enable }));
    await newObject(cluster.root, Object.fromEntries(names.map((name) => [name, lookup(name)])));
    const now = await documentOf(cluster.root);
    assert.deepEqual(
      names.map((name) => idsOn(now, name)),
      cases.map(([, ids]) => ids),
    );
  });

  test("the page shows the whole document, with authors' text as text and nothing to run or fetch", async () => {
    const markup = `<script>alert("&'@")</script><img src=x>`;
    const fields = { name: { type: 'text', label: markup, description: markup } };
    const params = [{ name: 'pick', type: 'select', label: markup, options: [{ value: markup, label: 'x' }] }];
    const actions = [action('marked', pure('return;'), { label: markup, params })];
    const name = await newObject(cluster.root, fields, { label: markup, description: markup, actions });
    const now = await documentOf(cluster.root);
    assert.equal(now.components.schemas[name].title, markup);
    const { text, headers } = await cluster.root.get('/docs');
    assert.equal(headers.get('content-type'), 'text/html; charset=utf-8');
    assert.match(headers.get('content-security-policy'), /^default-src 'none'/);
    assert.ok(text.includes('&#60;script&#62;alert(&#34;&#38;&#39;@&#34;)'));
    assert.doesNotMatch(text, /<(script|img|link|iframe)/);
    assert.equal(text.match(/<details>/g).length, operationsOf(now).length);
    const anchors = new Set([...text.matchAll(/ id="([^"]+)"/g)].map(([, id]) => `#${id}`));
    const links = new Set([...text.matchAll(/ href="([^"]+)"/g)].map(([, href]) => href));
    assert.deepEqual(
      [...links].filter((href) => !anchors.has(href)),
      ['/api/v1/openapi.json'],
    );
  });
});
