// What is served about an item: tags, translations, layers, diffs, references, diagnostics and generated views.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  create,
  definition,
  grant,
  newObject,
  newSet,
  newUser,
  ok,
  query,
  refused,
  saveObject,
  unique,
} from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

const ticket = '/meta/object/desk_ticket';

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  const tagOf = async (caller, path, headers) => (await caller.get(path, headers)).headers.get('etag');

  test('If-None-Match follows HTTP, with a tag from another replica', async () => {
    const { root, peer } = cluster;
    const tag = await tagOf(root, ticket);
    const cases = [
      [tag, 304],
      [`W/${tag}`, 304],
      [`"other", ${tag}`, 304],
      [`W/"a,b",W/${tag} , "c"`, 304],
      ['*', 304],
      ['"other", W/"another"', 200],
      [`"x${tag.slice(1)}`, 200],
    ];
    for (const [header, want] of cases) {
      const { status, headers, text } = await peer.get(ticket, { 'if-none-match': header });
      assert.deepEqual([status, headers.get('etag'), text === ''], [want, tag, want === 304], header);
      assert.match(headers.get('vary'), /accept-language/i);
      assert.equal(headers.get('cache-control'), 'private, no-cache');
      assert.equal(headers.get('last-modified'), null);
    }
    await ok(peer.get('/meta/object/no_such_object', { 'if-none-match': '*' }), 404);
    await ok(peer.server.anonymous.get(ticket, { 'if-none-match': tag }), 401);
  });

  test('a tag differs by locale and by hidden fields, and If-Match takes that of any locale', async () => {
    const { root } = cluster;
    const agent = await newUser(root);
    await grant(root, agent, 'desk_agent_access');
    const tags = [
      await tagOf(root, ticket),
      await tagOf(root, ticket, { 'accept-language': 'de' }),
      await tagOf(agent, ticket),
    ];
    assert.equal(new Set(tags).size, 3);

    const name = await newObject(root, {});
    const path = `/meta/object/${name}`;
    const seen = { 'if-match': await tagOf(root, path, { 'accept-language': 'de' }) };
    await ok(root.put(path, definition(name, { a: 'text' }), seen));
    await refused(root.put(path, definition(name, { a: 'text', b: 'text' }), seen), 409, 'METADATA_CONFLICT');
  });

  test('Accept-Language is read with its weights and later tags', async () => {
    const cases = [
      ['DE-at', 'Anfrage'],
      ['fr, de', 'Anfrage'],
      ['en;q=0.5, de;q=0.9', 'Anfrage'],
      ['fr-CH, fr;q=0.9, de-CH;q=0.8, en;q=0.7', 'Anfrage'],
      ['de;q=0.5, en', 'Ticket'],
      ['en-GB, de', 'Ticket'],
      ['de;q=0', 'Ticket'],
      ['fr', 'Ticket'],
      [';;q=,', 'Ticket'],
    ];
    for (const [header, want] of cases) {
      assert.equal((await ok(cluster.root.get(ticket, { 'accept-language': header }))).item.label, want, header);
    }
    const { item } = await ok(cluster.root.get(`${ticket}?locale=de`, { 'accept-language': 'en' }));
    assert.equal(item.label, 'Ticket', 'the header outranks ?locale=');
  });

  test('a translation item applies with its save and stops with its delete, key by key', async () => {
    const { root, peer } = cluster;
    const german = { 'accept-language': 'de' };
    const seen = async () => {
      const { body, headers } = await peer.get(ticket, german);
      const { items } = await ok(peer.get('/meta/object', german));
      const { labels } = (await ok(peer.get('/i18n/labels/desk_ticket/de'))).data;
      const { subject, status } = body.item.fields;
      const listed = items.find(({ name }) => name === 'desk_ticket').fields.status;
      return { tag: headers.get('etag'), labels: [subject.label, status.label, listed.label, labels.status?.label] };
    };
    const before = await seen();
    assert.deepEqual(before.labels, ['Betreff', 'Status', 'Status', undefined]);

    const objects = { desk_ticket: { fields: { status: { label: 'Stand' } } } };
    await ok(root.put('/meta/translation/more_german', { name: 'more_german', locale: 'de', objects }));
    const during = await seen();
    assert.deepEqual(during.labels, ['Betreff', 'Stand', 'Stand', 'Stand']);
    assert.notEqual(during.tag, before.tag);
    await ok(root.delete('/meta/translation/more_german'));
    assert.deepEqual((await seen()).labels, before.labels);
  });

  test('whatever is missing is 404', async () => {
    const paths = ['app/none', 'dashboard/none', 'object/none?package=com.example.helpdesk'];
    for (const path of paths) await refused(cluster.root.get(`/meta/${path}`), 404, 'RESOURCE_NOT_FOUND');
    for (const kind of ['list', 'form']) await ok(cluster.root.get(`/ui/view/none/${kind}`), 404);
  });

  test('a run-time object has no code layer', async () => {
    const name = await newObject(cluster.root, {});
    const { code, overlay, overlayScope, resettable } = await ok(cluster.root.get(`/meta/object/${name}/layers`));
    assert.deepEqual([code, overlay.name, overlayScope, resettable], [null, name, 'env', false]);
  });

  test('a field removed by force is not served, and has its values when it comes back', async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { title: 'text', size: 'number' });
    const record = await create(root, name, { title: 'Box', size: 3 });
    await ok(saveObject(root, name, { title: 'text' }));
    const served = [(await ok(peer.get(`/data/${name}/${record.id}`))).record, ...(await query(peer, name))];
    assert.deepEqual(
      served.map((row) => 'size' in row),
      [false, false],
    );
    await ok(root.post(`/meta/object/${name}/rollback`, { toVersion: 1 }));
    assert.deepEqual(await query(peer, name), [record]);
  });

  test('a diff compares the versions that it names, and they must exist', async () => {
    const { root } = cluster;
    const name = unique('pos');
    const path = `/meta/position/${name}`;
    await ok(root.put(path, { name, label: 'Live' }));
    await ok(root.put(`${path}?mode=draft`, { name, label: 'Pending' }));
    const { fromVersion, toVersion, changed } = await ok(root.get(`${path}/diff`));
    assert.deepEqual([fromVersion, toVersion, changed], [1, 2, [{ path: 'label', from: 'Live', to: 'Pending' }]]);
    for (const range of ['from=1&to=3', 'from=3&to=1']) {
      await refused(root.get(`${path}/diff?${range}`), 404, 'VERSION_NOT_FOUND');
    }
  });

  test('a draft is read only by those who may list drafts, whichever way they ask', async () => {
    const { root } = cluster;
    const name = unique('pos');
    const path = `/meta/position/${name}`;
    await ok(root.put(path, { name, label: 'Live' }));
    await ok(root.put(`${path}?mode=draft`, { name, label: 'Unannounced' }));
    const user = await newUser(root);
    const asks = [`${path}?state=draft`, `${path}?preview=draft`, '/meta/position?preview=draft'];
    for (const ask of asks) await refused(user.get(ask), 403, 'FORBIDDEN');
    for (const ask of ['diff', 'diff?from=1&to=2', 'diff?from=2&to=1', 'history', 'layers', 'audit', 'published']) {
      assert.doesNotMatch((await user.get(`${path}/${ask}`)).text, /Unannounced/, ask);
    }
    await grant(root, user, await newSet(root, {}, { systemPermissions: ['setup.access'] }));
    for (const ask of asks) assert.match((await user.get(ask)).text, /Unannounced/, ask);
  });

  test('a hidden field is in no answer about its object', async () => {
    const { root } = cluster;
    const name = await newObject(root, { title: 'text' });
    await ok(saveObject(root, name, { title: 'text', salary: 'number' }));
    const user = await newUser(root);
    const fields = { [`${name}.salary`]: { readable: false, editable: false } };
    await grant(root, user, await newSet(root, { [name]: { allowRead: true } }, { fields }));
    const paths = ['', '/layers', '/published', '/diff'].map((suffix) => `/meta/object/${name}${suffix}`);
    for (const path of [...paths, `/ui/view/${name}/form`, `/ui/view/${name}/list`]) {
      assert.match(JSON.stringify(await ok(root.get(path))), /salary/, path);
      assert.doesNotMatch(JSON.stringify(await ok(user.get(path))), /salary/, path);
    }
  });

  test('references come and go with the items that make them', async () => {
    const { root, peer } = cluster;
    const target = await newObject(root, { title: 'text' });
    const references = async () =>
      (await ok(peer.get(`/meta/object/${target}/references`))).references.map(({ type, name }) => `${type} ${name}`);
    await newObject(root, { title: 'text' }, { label: target });
    assert.deepEqual(await references(), []);
    const child = await newObject(root, { parent: { type: 'lookup', reference: target } });
    const set = await newSet(root, { [target]: { allowRead: true } });
    assert.deepEqual((await references()).sort(), [`object ${child}`, `permission ${set}`]);
    await ok(root.delete(`/meta/object/${child}`));
    assert.deepEqual(await references(), [`permission ${set}`]);
  });

  test('diagnostics list an item that was spoiled by hand, and nothing that is packaged', async () => {
    const { root, database } = cluster;
    const found = async (query = '') => (await ok(root.get(`/meta/diagnostics${query}`))).entries;
    assert.deepEqual(await found(), []);
    const { item } = await ok(root.get('/meta/datasource/default'));
    assert.deepEqual([item.driver, item._diagnostics], [store, { valid: true }]);

    await ok(root.put('/meta/doc/spoiled', { name: 'spoiled', content: 'Fine' }));
    await database.sql(`UPDATE sys_metadata SET metadata = '{"name":"spoiled","content":7}' WHERE name = 'spoiled'`);
    const [{ type, name, diagnostics }, ...rest] = await found('?type=doc');
    assert.deepEqual(
      [type, name, diagnostics.valid, diagnostics.errors[0].path, rest],
      ['doc', 'spoiled', false, 'content', []],
    );
    assert.deepEqual((await ok(root.get('/meta/doc/spoiled'))).item._diagnostics, diagnostics);
    assert.deepEqual(await found('?type=object'), []);
    await ok(root.put('/meta/doc/spoiled', { name: 'spoiled', content: 'Fine' }));
    assert.deepEqual(await found(), []);
  });

  test('generated views follow the object, and leave hidden fields out', async () => {
    const { root, peer } = cluster;
    const fields = { title: { type: 'text', label: 'Heading' }, inner: { type: 'text', hidden: true } };
    const name = await newObject(root, fields);
    const { object, list } = await ok(peer.get(`/ui/view/${name}/list`));
    assert.deepEqual(
      [object, list.type, list.columns[0]],
      [name, 'grid', { field: 'title', label: 'Heading', sortable: true }],
    );
    assert.ok(!list.columns.some(({ field }) => field === 'inner'));

    await ok(saveObject(root, name, { ...fields, size: 'number' }));
    const { form } = await ok(peer.get(`/ui/view/${name}/form`));
    const shown = form.sections.flatMap((section) => section.fields.map(({ field }) => field));
    assert.deepEqual([form.type, shown], ['simple', ['owner_id', 'title', 'size']]);
  });
});
