// An app of 2,000 objects against one of 20, on PostgreSQL: its boot, and a save with another replica's next read.
// The bus is off, so the read itself has to catch up.
import assert from 'node:assert/strict';

import { ok, unique } from '../../tests/support/api.mjs';
import { artifactWith } from '../../tests/support/artifacts.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { times } from '../../tests/support/records.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { interleave, ratios } from '../load.mjs';
import { peakMegabytes } from '../memory.mjs';
import { orderObject } from '../orders.mjs';
import { median } from '../report.mjs';
import { millisecondsToReady } from './start-up.mjs';

const savesInRun = 20;
const edited = 'live_order'; // One object is not in the artifact, since only a new version can change those.

async function install(postgres, size) {
  const database = await newDatabase('postgres', postgres.url);
  const artifact = artifactWith({ objects: times(size - 1, (index) => orderObject(`shop_order_${index}`)) });
  const firstBoot = await millisecondsToReady(database, { artifact });
  await database.sql('ANALYZE; CHECKPOINT'); // Or PostgreSQL would do both in the middle of a run.
  return { database, artifact, firstBoot };
}

/** Each save puts a new field, and so a column, in place of the last one. The peer then lists by that field. */
async function timeSaves({ root, peer }) {
  const durations = [];
  for (let index = 0; index < savesInRun; index++) {
    const [object, field] = [orderObject(edited), unique('extra')];
    object.fields[field] = { label: 'Extra', type: 'text' };
    const start = performance.now();
    await ok(root.put(`/meta/object/${object.name}?force=true`, object));
    const reply = await peer.post(`/data/${object.name}/query`, { where: { [field]: 'some' } });
    durations.push(performance.now() - start);
    assert.deepEqual((await ok(reply)).records, []); // An unknown field would be a 400.
  }
  return median(durations);
}

export const measure = ({ postgres, repeats }) =>
  withScope(async (scope) => {
    const [small, large] = [await install(postgres, 20), await install(postgres, 2000)];
    const start = ({ database, artifact }) => startCluster(scope, database, { artifact, replicas: 2 });
    const clusters = { small: await start(small), large: await start(large) };
    const saves = { small: () => timeSaves(clusters.small), large: () => timeSaves(clusters.large) };
    await interleave(1, saves); // Makes the edited object, and prepares the statements.
    const costs = await interleave(repeats, saves);
    const { restart } = await interleave(repeats, {
      restart: () => millisecondsToReady(large.database, { artifact: large.artifact }),
    });
    return [
      { name: "A save and a peer's read, at 20 objects", unit: 'ms', samples: costs.small },
      { name: '  at 2,000 objects', unit: 'ms', samples: costs.large },
      { name: '  against 20', unit: 'x', samples: ratios(costs.large, costs.small), atMost: 2 },
      { name: 'First boot with 2,000 objects', unit: 'ms', samples: [large.firstBoot] },
      { name: '  restart', unit: 'ms', samples: restart, under: 2000 },
      { name: '  peak resident memory', unit: 'MB', samples: [peakMegabytes(clusters.large.peer.server)] },
    ];
  });
