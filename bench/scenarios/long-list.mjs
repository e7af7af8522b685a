// Every record of an object in one reply, with no page.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';

import { ok, saveObject } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { scratchDirectory } from '../../tests/support/processes.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { interleave } from '../load.mjs';
import { peakMegabytes } from '../memory.mjs';

const sizes = { few: 100_000, many: 1_000_000 };

async function fill(root, database, object) {
  await ok(saveObject(root, object, { name: 'text', amount: 'number', due: 'date' }));
  await database.sql(`
    WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < ${sizes[object]})
    INSERT INTO ${object} (id, name, amount, due) SELECT 'r' || n, 'Record ' || n, n, '2024-03-04' FROM up;
    ANALYZE ${object}`);
}

/** Reads the reply in pieces, since it is about as long as a string may be. No record here holds a brace. */
async function assertWhole(file, object) {
  const seen = new Uint8Array(sizes[object] + 1);
  let [envelope, unread, count] = ['', '', 0];
  for await (const piece of fs.createReadStream(file, 'utf8')) {
    const text = unread + piece;
    const end = text.lastIndexOf('}') + 1;
    unread = text.slice(end);
    envelope += text.slice(0, end).replace(/,?(\{"id":[^}]*\})/g, (_, record) => {
      const { id, name, amount, due } = JSON.parse(record);
      assert.ok(id === `r${amount}` && name === `Record ${amount}` && due === '2024-03-04' && !seen[amount]++, record);
      count++;
      return '';
    });
  }
  assert.deepEqual(
    [count, JSON.parse(envelope + unread)],
    [sizes[object], { object, records: [], total: count, hasMore: false }],
  );
}

/** The reply goes to a file, so that checking it is no part of the time. */
async function secondsToList(root, object, file) {
  const start = performance.now();
  const response = await new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${root.token}` };
    http.get(`${root.server.url}/api/v1/data/${object}`, { headers, agent: false }, resolve).on('error', reject);
  });
  await pipeline(response, fs.createWriteStream(file));
  const seconds = (performance.now() - start) / 1000;
  assert.equal(response.statusCode, 200);
  await assertWhole(file, object);
  fs.rmSync(file);
  return seconds;
}

const measureOn = (label, database, repeats) =>
  withScope(async (scope) => {
    const { root } = await startCluster(scope, database, { bus: null });
    for (const object of Object.keys(sizes)) await fill(root, database, object);
    const file = path.join(scratchDirectory(), 'reply.json');
    const { few, many } = await interleave(repeats, {
      few: () => secondsToList(root, 'few', file),
      many: () => secondsToList(root, 'many', file),
    });
    return [
      { name: `100,000 rows on ${label}`, unit: 'ms', samples: few.map((seconds) => seconds * 1000) },
      { name: `1,000,000 rows on ${label}`, unit: 'ms', samples: many.map((seconds) => seconds * 1000) },
      {
        name: '  time, against 100,000 rows',
        unit: 'x',
        samples: many.map((seconds, run) => seconds / few[run]),
        under: 12,
      },
      { name: '  peak resident memory', unit: 'MB', samples: [peakMegabytes(root.server)], under: 100 },
    ];
  });

export const measure = async ({ postgres, repeats }) => [
  ...(await measureOn('PostgreSQL', await newDatabase('postgres', postgres.url), repeats)),
  ...(await measureOn('SQLite', await newDatabase('sqlite'), repeats)),
];
