// A replica freezes while commits of its runs are on their way. They arrive after their leases have run out and other
// replicas have done those runs, so only the tasks' tokens can stop them.
import { setTimeout as sleep } from 'node:timers/promises';

import { until } from '../../support/concurrency.mjs';
import { during } from './replica.mjs';

// One of them may fail for another reason, such as a refused write that shares its commit.
const heldRounds = 2;

export function lateCommit(world, { replica }, random) {
  const { testbed, workload } = world;
  // Any change would make the fence's guard refuse them first.
  return workload.still(async () => {
    const effects = [];
    const release = testbed.replicas[replica].database.holdBack((chunk) => {
      // Each of these runs is a single round. An open transaction would time out, and never reach its commit.
      const found = chunk.toString('latin1').match(/(?:created|updated) cause-\d+/);
      return found && effects.push(`'${found[0]}'`);
    });
    const areDone = async () => {
      await sleep(200);
      const selectMissing = `SELECT unnest(ARRAY[${effects}]) EXCEPT SELECT content FROM effect`;
      return (await testbed.sql(selectMissing)) === '';
    };
    try {
      await until(() => effects.length >= heldRounds);
      await during(world, 'pause', replica, random, () => until(areDone));
    } finally {
      await release();
    }
  });
}
