// What a watcher is sent. On PostgreSQL, changes are made on one replica and watched on another.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { grant, newSet, newUser, ok, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce, hammerDuring } from '../../support/concurrency.mjs';
import { recordedEvents, summary, watch, watchRefusal } from '../../support/events.mjs';
import { connect, from, head } from '../../support/wire.mjs';

const save = (caller, name = unique('pos'), query = '') =>
  ok(caller.put(`/meta/position/${name}${query}`, { name, label: unique('label') }));

const saveDoc = (caller, name) => ok(caller.put(`/meta/doc/${name}`, { name, content: unique('text') }));

const seqsOf = (events) => events.map(({ seq }) => seq);

onEachStore((store) => {
  // On SQLite a second process would hear only by the poll, at a second a test. watch-faults covers that.
  const cluster = useCluster(store, { replicas: store === 'postgres' ? 2 : 1, bus: null });

  async function newWatcherUser() {
    const user = await newUser(cluster.root);
    const set = await newSet(cluster.root, {}, { systemPermissions: ['studio.access'] });
    return { user, set, grantId: await grant(cluster.root, user, set) };
  }

  test('without since, only live events come, each as the history has it, and never a draft', async (t) => {
    const { root, peer } = cluster;
    const before = await save(root);
    const watcher = await watch(t, peer);
    assert.match(watcher.headers['content-type'], /^text\/event-stream/);
    assert.deepEqual((await watcher.caughtUp()).data, { seq: before.seq });

    const name = unique('pos');
    const path = `/meta/position/${name}`;
    const receipts = [await save(root, name), await save(root, name)];
    await save(root, name, '?mode=draft');
    receipts.push(await ok(root.post(`${path}/publish`, { message: 'Reviewed' })));
    await save(root, name, '?mode=draft');
    await ok(root.delete(`${path}?state=draft`));
    receipts.push(await ok(root.post(`${path}/rollback`, { toVersion: 1 })), await ok(root.delete(path)));

    const changes = await watcher.through(receipts.at(-1).seq);
    assert.deepEqual(
      changes.map(({ op }) => op),
      ['create', 'update', 'publish', 'revert', 'delete'],
    );
    const { events } = await ok(root.get(`${path}/history`));
    const live = events.filter(({ seq }) => seqsOf(receipts).includes(seq));
    assert.deepEqual(changes, live);
    const replay = await watch(t, peer, { since: before.seq });
    assert.deepEqual(await replay.through(receipts.at(-1).seq), live);
  });

  test('a history of several pages replays and goes on live, with no gap or repeat, while others commit', async (t) => {
    const { root, peer, database } = cluster;
    await atOnce(4, async () => {
      const name = unique('doc');
      for (let count = 0; count < 200; count++) await saveDoc(root, name);
    });
    const starts = [0, 1, 255, 256, 257, 512, 790];
    const watchers = [];
    await hammerDuring([() => saveDoc(root, 'busy_first'), () => saveDoc(peer, 'busy_second')], async () => {
      for (const since of starts) {
        watchers.push(await watch(t, peer, { since }));
        const { data } = await watchers.at(-1).caughtUp();
        await watchers.at(-1).through(data.seq + 1);
      }
    });
    const { seq } = await save(root);
    for (const [index, since] of starts.entries()) {
      const changes = await watchers[index].through(seq);
      assert.deepEqual(changes.map(summary), await recordedEvents(database, since), `since ${since}`);
    }

    const name = unique('pos');
    const last = await save(root, name);
    const narrow = await watch(t, peer, { since: 0, name });
    assert.deepEqual(seqsOf(await narrow.through(last.seq)), [last.seq], 'whole pages without a match are passed over');
  });

  test('filters narrow the replay and the live events alike', async (t) => {
    const { root, peer } = cluster;
    const name = unique('twin');
    const { seq: since } = await save(root);
    const round = async () => ({
      doc: await saveDoc(root, name),
      other: await save(root),
      position: await save(root, name),
    });
    const rounds = [await round()];
    const cases = [
      [{ type: 'position' }, ['other', 'position']],
      [{ type: 'positions' }, ['other', 'position']],
      [{ name }, ['doc', 'position']],
      [{ type: 'position', name }, ['position']],
    ];
    const watchers = await Promise.all(cases.map(([filter]) => watch(t, peer, { ...filter, since })));
    for (const watcher of watchers) await watcher.caughtUp();
    rounds.push(await round());
    for (const [index, [filter, keys]] of cases.entries()) {
      const wanted = rounds.flatMap((receipts) => keys.map((key) => receipts[key].seq));
      assert.deepEqual(seqsOf(await watchers[index].through(wanted.at(-1))), wanted, JSON.stringify(filter));
    }
  });

  test('an organization has a stream and a count of its own', async (t) => {
    const { root, peer } = cluster;
    const org = (await ok(root.get('/auth/get-session'))).session.activeOrganizationId;
    const [environment, organization] = [await watch(t, peer), await watch(t, peer, { org, since: 0 })];
    const saveBoard = (name) => ok(root.put(`/meta/dashboard/${name}`, { name, label: name, widgets: [] }));
    await saveBoard('first_board');
    const { seq } = await save(root);
    await saveBoard('second_board');

    assert.deepEqual(
      (await organization.through(2)).map((event) => [event.seq, event.ref]),
      ['first_board', 'second_board'].map((name, index) => [index + 1, { org, type: 'dashboard', name }]),
    );
    assert.deepEqual(seqsOf(await environment.through(seq)), [seq]);
    assert.deepEqual(await watchRefusal(peer, {}, organization.messages.at(-1).id), [410, 'WATCH_CURSOR_GONE']);
    assert.deepEqual(await watchRefusal(peer, { org: 'someone_else' }), [403, 'FORBIDDEN']);
  });

  test("nothing comes between one commit's events", async (t) => {
    const { root, peer } = cluster;
    const id = `com.example.${unique('batch')}`;
    await ok(root.post('/packages', { manifest: { id, name: 'Batch', version: '1.0.0', type: 'app' } }));
    const names = Array.from({ length: 12 }, () => unique('pos'));
    for (const name of names) await save(root, name, `?mode=draft&package=${id}`);
    const watcher = await watch(t, peer);
    await hammerDuring([() => save(peer), () => save(root)], () => ok(root.post(`/packages/${id}/publish-drafts`, {})));
    await watcher.through((await save(root)).seq);

    const start = watcher.messages.findIndex(({ data }) => data.op === 'publish');
    const batch = watcher.messages.slice(start, start + names.length);
    assert.deepEqual(batch.map(({ data }) => data.ref?.name).sort(), names.sort());
  });

  test('a commit that is longer than a page of the history is sent in one piece', async (t) => {
    const { root } = cluster;
    const id = `com.example.${unique('large')}`;
    await ok(root.post('/packages', { manifest: { id } }));
    await atOnce(300, () => save(root, unique('pos'), `?mode=draft&package=${id}`));
    const { seq } = await save(root);
    await ok(root.post(`/packages/${id}/publish-drafts`, {}));

    const connection = await connect(t, root.server);
    connection.write(head('GET', `/meta/_watch?since=${seq}`, from(root)));
    const pieces = (await connection.readUntil('event: bookmark')).split('\r\n');
    assert.deepEqual(
      pieces.flatMap((piece) => piece.match(/"op":"publish"/g)?.length ?? []),
      [300],
    );
  });

  test('a list and a watch from its X-Lockstep-Seq add up to every item, once', async (t) => {
    const { root, peer } = cluster;
    const namesIn = ({ items }) => items.map(({ name }) => name);
    const lists = [];
    await hammerDuring([() => save(root), () => save(peer)], async () => {
      for (let count = 0; count < 8; count++) lists.push(await peer.get('/meta/position'));
    });
    const { seq } = await save(root);
    const all = namesIn(await ok(root.get('/meta/position'))).sort();
    for (const { headers, body } of lists) {
      const watcher = await watch(t, root, { type: 'position', since: headers.get('x-lockstep-seq') });
      const later = (await watcher.through(seq)).map(({ ref }) => ref.name);
      assert.deepEqual([...namesIn(body), ...later].sort(), all);
    }
  });

  test('the id of a change or a bookmark resumes on another replica, and outranks since', async (t) => {
    const { root, peer } = cluster;
    const { seq: since } = await save(root);
    const first = await save(root);
    await save(root, unique('pos'), '?mode=draft');
    const watcher = await watch(t, root, { since });
    await watcher.caughtUp();
    watcher.close();
    const missed = await save(root);
    assert.deepEqual(
      watcher.messages.map(({ kind, data }) => [kind, data.seq]),
      [
        ['change', first.seq],
        ['bookmark', missed.seq - 1],
      ],
    );
    // A browser reconnects to the same URL, so the since of its first request comes again.
    for (const { id } of watcher.messages) {
      const resumed = await watch(t, peer, { since }, id);
      assert.deepEqual(seqsOf(await resumed.through(missed.seq)), [missed.seq]);
    }
  });

  test('a watch is refused before it starts', async () => {
    const { root, peer } = cluster;
    const { seq } = await save(root);
    const gone = [410, 'WATCH_CURSOR_GONE'];
    const cases = [
      ['no session', [{ server: peer.server }], [401, 'UNAUTHENTICATED']],
      ['a member', [await newUser(root)], [403, 'FORBIDDEN']],
      ['an unknown type', [peer, { type: 'nonsense' }], [400, 'INVALID_REQUEST']],
      ['a since beyond the end', [peer, { since: seq + 1 }], gone],
      ['a garbled id', [peer, {}, 'rubbish'], gone],
    ];
    for (const [what, request, want] of cases) assert.deepEqual(await watchRefusal(...request), want, what);
    for (const since of ['-1', 'soon', '1.5', '9'.repeat(30)]) {
      assert.equal((await watchRefusal(peer, { since }))[0], 400, since);
    }
  });

  const losses = [
    ['their grant', 'FORBIDDEN', ({ grantId }) => cluster.root.delete(`/data/sys_user_permission_set/${grantId}`)],
    ['their permission set', 'FORBIDDEN', ({ set }) => cluster.root.delete(`/meta/permission/${set}`)],
    ['their session', 'UNAUTHENTICATED', ({ user }) => user.post('/auth/sign-out', {})],
  ];
  for (const [what, code, take] of losses) {
    test(`a caller who loses ${what} is cut off before the next event, and others are not`, async (t) => {
      const holder = await newWatcherUser();
      const bystander = await watch(t, cluster.peer);
      const watcher = await watch(t, holder.user.on(cluster.peer.server));
      await watcher.caughtUp();
      await ok(take(holder));
      const { seq } = await save(cluster.root);
      assert.deepEqual(await watcher.ended(), [code]);
      assert.deepEqual(watcher.all('change'), []);
      assert.equal((await bystander.through(seq)).at(-1).seq, seq);
    });
  }
});
