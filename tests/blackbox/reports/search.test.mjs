// GET /search, across objects.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, policy, share } from '../../support/access.mjs';
import { warmRounds } from '../../support/analytics.mjs';
import { create, newObject, newUser, ok, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { formula, newHook, newJournal, pure } from '../../support/logic.mjs';
import { createMany, optionsOf, times, userWith } from '../../support/records.mjs';

const send = (caller, parameters, headers) => caller.get(`/search?${new URLSearchParams(parameters)}`, headers);
const search = (caller, q, rest) => ok(send(caller, { q, ...rest }));
const titles = async (...question) => (await search(...question)).hits.map(({ title }) => title).sort();

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  test('a hit has a title, a snippet and the record as a get gives it, and all objects take one round', async () => {
    const { root } = cluster;
    const { hits, totalObjects, ...rest } = await search(root, ' wrong  vat ');
    const [{ id }] = hits;
    const { record } = await ok(root.get(`/data/desk_ticket/${id}`));
    assert.deepEqual(hits, [
      { object: 'desk_ticket', id, title: record.subject, snippet: 'Invoice shows the wrong VAT', record },
    ]);
    assert.deepEqual(rest, { query: 'wrong  vat', pages: [], totalHits: 1, truncated: false });
    assert.ok(totalObjects > 3);
    assert.deepEqual(
      (await search(root, 'admin@example')).hits.map(({ object }) => object),
      ['sys_user'],
    );
    assert.deepEqual((await search(root, ' ')).hits, []);
    assert.equal(await warmRounds((headers) => send(root, { q: 'e' }, headers)), 1);
  });

  test('text is literal, and case is folded beyond ASCII', async () => {
    const { root } = cluster;
    const objects = await newObject(root, { name: 'text' });
    const names = ['100%', '1000', 'a_b', 'axb', 'c\\d', "o'r", '{today}', 'Хлеб', 'ÉCLAIR', 'Straße'];
    await createMany(
      root,
      objects,
      names.map((name) => ({ name })),
    );
    const cases = {
      '0%': '100%',
      _: 'a_b',
      '\\': 'c\\d',
      "'": "o'r",
      '{today}': '{today}',
      хлеб: 'Хлеб',
      éclair: 'ÉCLAIR',
    };
    for (const [text, name] of Object.entries(cases)) assert.deepEqual(await titles(root, text, { objects }), [name]);
    assert.deepEqual(await titles(root, 'strasse', { objects }), []);
  });

  test('a snippet is cut by characters around the word, and shows an option by its label', async () => {
    const { root } = cluster;
    const stage = { type: 'select', options: optionsOf({ won: 'Signed off' }) };
    const objects = await newObject(root, { name: 'text', note: 'textarea', stage });
    await create(root, objects, { name: 'One', note: `${'Ⱥ'.repeat(50)}Needle${'😀'.repeat(200)}`, stage: 'won' });
    const snippet = async (text) => (await search(root, text, { objects })).hits[0].snippet;
    assert.equal(await snippet('needle'), `…${'Ⱥ'.repeat(30)}Needle${'😀'.repeat(84)}…`);
    assert.equal(await snippet('signed'), 'Signed off');
  });

  test('limits hold for each object and in all, and the last change comes first', async () => {
    const { root, database } = cluster;
    const word = unique('word');
    const objects = [await newObject(root, { name: 'text' }), await newObject(root, { name: 'text' })].sort();
    for (const object of objects)
      await createMany(
        root,
        object,
        times(30, (index) => ({ name: `${word} ${index}` })),
      );
    await database.sql(`UPDATE ${objects[0]} SET updated_at = '2999-01-01T00:00:00.000Z' WHERE name = '${word} 7'`);
    const counts = async (rest, text = word) => {
      const { hits, truncated } = await search(root, text, rest);
      return [...objects.map((name) => hits.filter(({ object }) => object === name).length), truncated];
    };
    assert.deepEqual(await counts(), [5, 5, true]);
    assert.deepEqual(await counts({ limit: 7 }), [5, 2, true]);
    assert.deepEqual(await counts({ limit: 1000, perObject: 1000 }), [25, 25, true]);
    assert.deepEqual(await counts({ objects: `${objects[1]},unknown` }), [0, 5, true]);
    assert.deepEqual(await titles(root, word, { limit: 1 }), [`${word} 7`]);
  });

  test('hidden rows and fields are in no match, title, snippet or count', async () => {
    const { root, servers } = cluster;
    const fields = { name: 'text', note: 'text', code: 'text', shout: formula("record.name + '!'") };
    const object = await newObject(root, fields, {
      sharingModel: 'private',
      nameField: 'shout',
      titleFormat: '{code}: {{ name }}',
    });
    const word = unique('word');
    const rows = ['shared', 'barred', 'private'].map((code) => ({
      name: `Classified ${word}`,
      note: `A ${word}`,
      code,
    }));
    const [shared, barred] = await createMany(root, object, rows);
    const user = (await newUser(root)).on(servers[1]);
    assert.deepEqual(await titles(user, word), []);
    await allow(
      root,
      user,
      { [object]: { allowRead: true } },
      {
        fields: { [`${object}.name`]: { readable: false, editable: false } },
        rowLevelSecurity: [policy(object, 'select', "code != 'barred'")],
      },
    );
    for (const { id } of [shared, barred]) await ok(share(root, object, id, user));
    const reply = await search(user, word, { perObject: 1 });
    assert.deepEqual(
      reply.hits.map(({ id, snippet }) => [id, snippet]),
      [[shared.id, `A ${word}`]],
    );
    assert.equal(reply.truncated, false);
    assert.doesNotMatch(JSON.stringify(reply), /Classified/);
    assert.deepEqual(await titles(user, 'classified'), []);
    assert.deepEqual(await titles(root, `${word} shared`), [`Classified ${word}!`]);
  });

  test("an object's flags and title format bind the next search on another replica", async () => {
    const { root, peer } = cluster;
    const [word, fields] = [unique('word'), { name: 'text', code: 'number' }];
    const object = await newObject(root, fields);
    await create(root, object, { name: word, code: 7 });
    const cases = [
      [{ enable: { searchable: false } }, []],
      [{ titleFormat: '#{code} {{name}}' }, [`#7 ${word}`]],
      [{ enable: { apiEnabled: false } }, []],
      [{}, [word]],
      [{ enable: { apiMethods: ['get'] } }, []],
    ];
    for (const [rest, expected] of cases) {
      await ok(saveObject(root, object, fields, rest));
      assert.deepEqual(await titles(peer, word), expected, JSON.stringify(rest));
    }
  });

  test('a hook that refuses a read leaves its object out, and afterFind sees the hits', async () => {
    const { root } = cluster;
    const word = unique('word');
    const [closed, open] = [await newObject(root, { name: 'text' }), await newObject(root, { name: 'text' })];
    for (const object of [closed, open]) await create(root, object, { name: `${word} ${object}` });
    const { journal, note, entries } = await newJournal(root);
    await newHook(root, closed, 'beforeFind', pure("throw new Error('Closed');"));
    await newHook(root, open, 'afterFind', note('ctx.result.length'));
    const user = await userWith(root, {
      [closed]: { allowRead: true },
      [open]: { allowRead: true },
      [journal]: { allowCreate: true },
    });
    assert.deepEqual(await titles(user, word), [`${word} ${open}`]);
    assert.deepEqual(await entries(), ['1']);
  });

  test('pages are found unless objects are named', async () => {
    const { root } = cluster;
    const page = { name: 'welcome', label: 'Start here', description: 'For newcomers', type: 'home', regions: [] };
    await ok(root.put('/meta/page/welcome', page));
    assert.deepEqual((await search(root, 'START newcomers')).pages, [
      { kind: 'page', name: 'welcome', title: 'Start here', snippet: 'For newcomers', pageType: 'home' },
    ]);
    assert.deepEqual((await search(root, 'newcomers', { objects: 'desk_ticket' })).pages, []);
  });

  test('bad input is 400', async () => {
    const { root } = cluster;
    for (const q of ['a\0', 'x'.repeat(1001), times(33, String).join(' ')])
      await refused(send(root, { q }), 400, 'INVALID_REQUEST');
    for (const rest of [{ limit: 'many' }, { perObject: -1 }, { sort: 'name' }])
      await ok(send(root, { q: 'a', ...rest }), 400);
  });
});
