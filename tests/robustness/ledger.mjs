// Reading the ledger of ledger.sql into the history.
import fs from 'node:fs';

const asJson = "SELECT 'ledger ' || coalesce(json_agg(json_build_array(n, key, tag, value)), '[]')";

export const selectLedger = `${asJson} FROM harness.ledger`;

/** The rows in what psql printed for `selectLedger`. */
export const rowsIn = (output) => JSON.parse(output.match(/^ledger (.*)/m)[1]);

export const installLedger = (testbed) => testbed.sql(fs.readFileSync(new URL('ledger.sql', import.meta.url), 'utf8'));

/** Moves its rows to the history, which keeps backups small. No backup from before this may be restored. */
export async function archiveLedger({ testbed, history }) {
  const output = await testbed.sql(`WITH taken AS (DELETE FROM harness.ledger RETURNING *) ${asJson} FROM taken`);
  history.add('ledger', { rows: rowsIn(output) });
}
