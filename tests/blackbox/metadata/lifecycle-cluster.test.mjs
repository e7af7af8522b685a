// One door: each kind of metadata write binds the very next request on another replica.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { create, definition, newObject, ok, refused, saveObject, tally, unique } from '../../support/api.mjs';
import { useCluster } from '../../support/cluster.mjs';
import { atOnce, hammerDuring } from '../../support/concurrency.mjs';
import { runTool } from '../../support/tools.mjs';

const setups = [
  ['sqlite', 'sqlite', 'none'],
  ['postgres with no bus', 'postgres', 'none'],
  ['postgres with its bus', 'postgres', null],
];

for (const [title, store, bus] of setups) {
  describe(title, () => {
    const cluster = useCluster(store, { replicas: 2, bus });
    const replica = (index) => (index % 2 ? cluster.peer : cluster.root);

    // Only the first question after a change could be stale, so the walk is taken once for each.
    const questions = {
      'a record': async (name, id) => {
        const { body } = await cluster.peer.get(`/data/${name}/${id}`);
        return body.code ?? Object.keys(body.record).find((key) => key.startsWith('mark_'));
      },
      'the list of objects': async (name) =>
        (await ok(cluster.peer.get('/meta/object'))).items.find((item) => item.name === name)?.label,
    };
    for (const [question, ask] of Object.entries(questions)) {
      test(`${question} follows every kind of write`, async () => {
        const { root } = cluster;
        const namespace = unique('p').replace('_', '');
        const [name, id] = [`${namespace}_thing`, `com.example.${namespace}`];
        const [path, home] = [`/meta/object/${name}`, `/packages/${id}`];
        await ok(root.post('/packages', { manifest: { id, namespace, name: 'Walk', version: '1.0.0', type: 'app' } }));
        const put = (mark, query = '') =>
          ok(
            root.put(`${path}?force=true&package=${id}${query}`, definition(name, { [mark]: 'text' }, { label: mark })),
          );
        const commits = [];
        const commit = async (mark) => {
          await put(mark, '&mode=draft');
          commits.push((await ok(root.post(`${home}/publish-drafts`, {}))).data.commitId);
        };
        await put('mark_a');
        const record = await create(root, name, {});

        const steps = [
          ['nothing', () => {}, 'mark_a'],
          ['save', () => put('mark_b'), 'mark_b'],
          ['draft', () => put('mark_c', '&mode=draft'), 'mark_b'],
          ['publish', () => ok(root.post(`${path}/publish`, {})), 'mark_c'],
          ['delete', () => ok(root.delete(path)), 'OBJECT_NOT_FOUND'],
          ['rollback', () => ok(root.post(`${path}/rollback`, { toVersion: 1 })), 'mark_a'],
          ['first commit', () => commit('mark_d'), 'mark_d'],
          ['second commit', () => commit('mark_e'), 'mark_e'],
          ['revert', () => ok(root.post(`${home}/commits/${commits[1]}/revert`, {})), 'mark_d'],
          ['third commit', () => commit('mark_f'), 'mark_f'],
          ['rollback to a commit', () => ok(root.post(`${home}/rollback`, { commitId: commits[1] })), 'mark_e'],
          ['disable', () => ok(root.patch(`${home}/disable`, {})), 'OBJECT_PACKAGE_DISABLED'],
          ['enable', () => ok(root.patch(`${home}/enable`, {})), 'mark_e'],
          ['uninstall', () => ok(root.delete(home)), 'OBJECT_NOT_FOUND'],
        ];
        for (const [step, change, want] of steps) {
          await change();
          const isUnlisted = question !== 'a record' && !want.startsWith('mark_');
          assert.equal(await ask(name, record.id), isUnlisted ? undefined : want, step);
        }
      });
    }

    test("the coherence tool's rollback scenario finds nothing stale", async () => {
      const env = { ONLY: '^rolled-back object$', ROUNDS: 2 };
      const report = await runTool('coherence', cluster.root.server, [cluster.peer.server.url], env);
      assert.match(report, /^0 stale answers of 2$/m);
    });

    test('drafts change no live answer, tag or table', async () => {
      const { root, peer, database } = cluster;
      const [name, fresh] = [await newObject(root, { title: 'text' }), unique('t')];
      await create(root, name, { title: 'Kept' });
      const item = `/meta/object/${name}`;
      const paths = [
        ...['/meta/object', item, `${item}/layers`, `${item}/published`, `/meta/object/${fresh}`],
        ...[`/data/${name}`, `/data/${fresh}`, `/ui/view/${name}/form`, '/meta/object/desk_company/references'],
        ...['/meta/diagnostics', '/i18n/translations/de', '/data/sys_permission_set'],
      ];
      const answer = async (caller, path) => {
        const { status, headers, text } = await caller.get(path);
        return [path, status, headers.get('etag'), text];
      };
      const answers = () => Promise.all([root, peer].flatMap((caller) => paths.map((path) => answer(caller, path))));
      const before = [await answers(), await database.columnsOf(name)];

      const fields = { company: { type: 'lookup', reference: 'desk_company' } };
      const drafts = [
        ['object', definition(name, fields, { label: 'Drafted' })],
        ['object', definition(fresh, fields)],
        ['translation', { name: unique('words'), locale: 'de', objects: { desk_ticket: { label: 'Entwurf' } } }],
        ['permission', { name: unique('set'), label: 'Drafted', objects: {} }],
      ];
      for (const [type, body] of drafts) await ok(root.put(`/meta/${type}/${body.name}?mode=draft&force=true`, body));
      assert.deepEqual([await answers(), await database.columnsOf(name)], before);
    });

    test('no read brings a deleted item back, even one in flight during the delete', async () => {
      const { root, peer, database } = cluster;
      const name = unique('t');
      const item = `/meta/object/${name}`;
      const reads = [item, `${item}/layers`, `${item}/history`, `${item}/diff`, '/meta/object', `/data/${name}`];
      const readers = reads.map((path, index) => () => replica(index).get(path));
      const responses = await hammerDuring(readers, async () => {
        for (let round = 0; round < 5; round++) {
          await ok(saveObject(root, name, { title: 'text' }));
          await ok(peer.get(item));
          await ok(root.delete(item));
          await refused(peer.get(item), 404, 'RESOURCE_NOT_FOUND');
        }
      });
      assert.ok(responses.every(({ status }) => status < 500));
      for (const caller of [root, peer]) {
        for (const path of reads) await caller.get(path);
        for (const path of [item, `${item}/published`, `/data/${name}`]) await ok(caller.get(path), 404);
      }
      assert.equal(await database.count(`sys_metadata WHERE name = '${name}'`), 0);
    });

    test('racing saves each get their own seq and version, in one chain of hashes', async () => {
      const name = unique('pos');
      const path = `/meta/position/${name}`;
      const receipts = await atOnce(12, (index) => ok(replica(index).put(path, { name, label: `L${index}` })));
      receipts.sort((a, b) => a.seq - b.seq);
      const { events } = await ok(cluster.peer.get(`${path}/history`));
      assert.deepEqual(
        events.map(({ seq, version, hash, parentHash }) => [seq, version, hash, parentHash]),
        receipts.map(({ version }, at) => [receipts[0].seq + at, at + 1, version, receipts[at - 1]?.version ?? null]),
      );

      const guard = { 'if-match': receipts.at(-1).version };
      const writes = await atOnce(8, (index) => replica(index).put(path, { name, label: `M${index}` }, guard));
      assert.deepEqual(tally(writes), { 200: 1, 409: 7 });
      assert.equal((await ok(cluster.peer.get(`${path}/history`))).events.length, events.length + 1);
    });

    test('one of the publishes that race for a draft wins', async () => {
      const name = unique('pos');
      await ok(cluster.root.put(`/meta/position/${name}?mode=draft`, { name, label: 'Pending' }));
      const responses = await atOnce(6, (index) => replica(index).post(`/meta/position/${name}/publish`, {}));
      assert.deepEqual(tally(responses), { 200: 1, 404: 5 });
    });
  });
}
