// Waiting for a condition, and keeping traffic going meanwhile.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Asks until the answer is truthy. It fails after a time that only a fault could take. */
export async function until(ask) {
  const deadline = Date.now() + 30_000;
  while (!(await ask())) {
    assert.ok(Date.now() < deadline, `still false after 30 s: ${ask}`);
    await sleep(20);
  }
}

/** Calls `send` with 0, 1, … all at once, and gives the results. */
export const atOnce = (count, send) => Promise.all(Array.from({ length: count }, (_, index) => send(index)));

/** Repeats each sender for as long as `work` runs, and gives all their results. `work` sees them as they come. */
export async function hammerDuring(senders, work) {
  const results = [];
  let isOver = false;
  const repeat = async (send) => {
    while (!isOver) results.push(await send());
  };
  await Promise.all([work(results).finally(() => (isOver = true)), ...senders.map(repeat)]);
  return results;
}
