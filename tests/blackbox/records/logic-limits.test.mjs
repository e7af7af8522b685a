// A runaway script fails its own request, and nothing else.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, refused, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce, hammerDuring } from '../../support/concurrency.mjs';
import { js, namesIn, newAction, newHook, newJournal, pure } from '../../support/logic.mjs';
import { createMany, importFile, times } from '../../support/records.mjs';

const runaways = {
  'an endless loop': 'for (;;);',
  'a loop that catches its interruption': 'for (;;) try { for (;;); } catch {}',
  'an endless chain of promises': 'for (;;) await null;',
  'a runaway regular expression': "/^(a+)+$/.test('a'.repeat(64) + '!');",
  'deep recursion': '(function down() { return down() + 1; })();',
  'a deeply nested value': 'let deep = []; for (let i = 0; i < 1e5; i++) deep = [deep]; ctx.input.name = deep;',
  'a memory bomb': 'const all = []; for (;;) all.push(new Uint8Array(1 << 20));',
};

const crashed = (call) => refused(call, 500, 'INTERNAL_ERROR');

onEachStore((store) => {
  const cluster = useCluster(store);

  async function hookedObject(script, rest) {
    const object = await newObject(cluster.root, { name: 'text' });
    await newHook(cluster.root, object, 'beforeInsert', script, rest);
    return object;
  }
  const healthyObject = () => hookedObject(pure("ctx.input.name = 'served';"));

  for (const [title, source] of Object.entries(runaways)) {
    test(`${title} fails one request, and undoes its writes`, async () => {
      const { root } = cluster;
      const { note, entries } = await newJournal(root);
      const [healthy, object] = [
        await healthyObject(),
        await hookedObject(js(note("'undone'") + source, { timeoutMs: 100 })),
      ];
      const serve = () => create(root, healthy, {});
      const others = await hammerDuring([serve], () => crashed(root.post(`/data/${object}`, {})));
      assert.deepEqual(new Set([...others, await serve()].map(({ name }) => name)), new Set(['served']));
      assert.deepEqual([await namesIn(root, object), await entries()], [[], []]);
    });
  }

  test('other scripts and writes are served while one is spinning', async () => {
    const { root, servers } = cluster;
    const mark = unique('spinning');
    const healthy = await healthyObject();
    // It ends only once another request has been served.
    const path = await newAction(
      root,
      js(
        `ctx.log.warn('${mark}');
      while (await ctx.api.object('${healthy}').count() === 0) for (let i = 0; i < 1e5; i++);
      return 'released';`,
        { timeoutMs: 20_000 },
      ),
    );
    const spinning = root.post(path, {});
    await servers[0].child.printed(new RegExp(mark), 'stderr');
    await create(root, healthy, {});
    assert.equal((await ok(spinning)).data, 'released');
  });

  test('a runaway under onError log lets the write through', async () => {
    const { root } = cluster;
    const { note, entries } = await newJournal(root);
    for (const source of [runaways['a runaway regular expression'], runaways['a memory bomb']]) {
      const object = await hookedObject(js(note("'undone'") + source, { timeoutMs: 50 }), { onError: 'log' });
      assert.equal((await create(root, object, { name: 'kept' })).name, 'kept');
    }
    assert.deepEqual(await entries(), []);
  });

  if (store === 'postgres') {
    test('hooks that each keep their limit may together outlast the limit on an idle transaction', async () => {
      const { root } = cluster;
      const object = await newObject(root, { name: 'text' });
      const records = times(36, (index) => ({ id: `r${index}`, data: { name: 'changed' } }));
      await createMany(
        root,
        object,
        records.map(({ id }) => ({ id })),
      );
      await newHook(
        root,
        object,
        'beforeInsert beforeUpdate',
        pure('for (const end = Date.now() + 150; Date.now() < end; );'),
      );
      const [{ succeeded }, { created }] = await Promise.all([
        ok(root.post(`/data/${object}/updateMany`, { records, options: { atomic: true } })),
        ok(importFile(root, object, `name\n${'imported\n'.repeat(records.length)}`)),
      ]);
      assert.deepEqual([succeeded, created], [records.length, records.length]);
    });
  }

  test('nothing that a call leaves behind is seen by the next, or by a nested one', async () => {
    const { root } = cluster;
    const litter = `const seen = [globalThis.left, {}.left, [].map.left, ctx.left, JSON.left].filter(Boolean).length;
      globalThis.left = Object.prototype.left = [].map.left = ctx.left = JSON.left = 1;`;
    const object = await hookedObject(pure(`${litter} ctx.input.name = String(seen);`));
    const path = await newAction(root, `${litter} return [seen, (await ctx.api.object('${object}').insert({})).name];`);
    for (let round = 0; round < 3; round++) {
      for (const { data } of await atOnce(4, () => ok(root.post(path, {})))) assert.deepEqual(data, [0, '0']);
    }
  });
});
