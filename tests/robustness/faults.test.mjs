// A short seeded run with each kind of fault, and the proofs that its checker can fail.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { inCheckout } from '../support/processes.mjs';
import { seedsOr } from '../support/random.mjs';
import { check } from './check/index.mjs';
import { analyse } from './check/timelines.mjs';
import { readHistory } from './history.mjs';
import { proofs, runWithout } from './proofs.mjs';
import { describeViolations } from './report.mjs';
import { record } from './run.mjs';

// The history and the replicas' logs stay, for whoever looks into a failure.
const folderFor = (seed) => inCheckout(`var/robustness/seed-${seed}`);

for (const seed of seedsOr(1)) {
  test(`every promise holds under every kind of fault, with seed ${seed}`, async () => {
    const file = await record(folderFor(seed), { seed, server: { bus: 'redis' } });
    assert.equal(describeViolations(check(analyse(await readHistory(file)))).join('\n'), '');
  });

  for (const proof of proofs) {
    test(`without the ${proof.part}, the checker finds ${proof.promise} violated, with seed ${seed}`, async () => {
      const verdicts = await runWithout(proof, folderFor(seed), seed);
      assert.ok(verdicts[proof.promise].violations.length > 0, describeViolations(verdicts).join('\n'));
    });
  }
}
