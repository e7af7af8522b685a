// Random queries on random records get the same answers from each store as from a plain evaluator.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ok, saveObject } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { evaluate } from '../../support/evaluator.mjs';
import { RandomData, schema } from '../../support/random-data.mjs';
import { Random, seedsOr } from '../../support/random.mjs';
import { createMany } from '../../support/records.mjs';

const queriesPerSeed = 300;

async function fill(root, data) {
  const tables = {};
  for (const [object, fields] of Object.entries(schema)) {
    await ok(saveObject(root, object, fields));
    const rows = data.records(object);
    const ids = rows.map(({ id }) => ({ id }));
    await createMany(root, object, ids); // Empty at first, since rows refer to each other in cycles.
    const records = rows.map(({ id, ...values }) => ({ id, data: values }));
    const { results } = await ok(root.post(`/data/${object}/updateMany`, { records }));
    assert.deepEqual(
      results.flatMap(({ errors = [] }) => errors),
      [],
    );
    // Only the stamps are taken on trust.
    tables[object] = { fields, records: rows.map((row, index) => ({ ...results[index].data, ...row })) };
  }
  return tables;
}

function asParameters({ where, orderBy, ...rest }) {
  const sort = orderBy?.map(({ field, order }) => (order === 'desc' ? `-${field}` : field));
  return new URLSearchParams({ ...rest, ...(where && { filter: JSON.stringify(where) }), ...(sort && { sort }) });
}

async function ask(root, object, query, prefersUrl) {
  const fitsUrl = !query.expand && !query.aggregations;
  return ok(
    prefersUrl && fitsUrl
      ? root.get(`/data/${object}?${asParameters(query)}`)
      : root.post(`/data/${object}/query`, query),
  );
}

onEachStore((store) => {
  for (const seed of seedsOr(1, 2)) {
    test(`seed ${seed}`, async (t) => {
      const { root } = await startCluster(t, store);
      const random = new Random(seed);
      const data = new RandomData(random);
      const tables = await fill(root, data);
      let withRecords = 0;
      for (let index = 0; index < queriesPerSeed; index++) {
        const object = random.chance(0.85) ? 'item' : 'firm';
        const query = random.chance(0.65) ? data.list(object) : data.aggregate(object);
        const expected = evaluate(tables, object, query);
        if (expected.records.length > 0) withRecords++;
        try {
          assert.deepEqual(await ask(root, object, query, index % 2 === 0), expected);
        } catch (error) {
          assert.fail(
            `LOCKSTEP_TEST_SEEDS=${seed}, query ${index} on ${object}: ${JSON.stringify(query)}\n${error.message}`,
          );
        }
      }
      assert.ok(withRecords > queriesPerSeed / 2, `only ${withRecords} queries found anything`);
    });
  }
});
