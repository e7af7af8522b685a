// Fenced: in commit order, each new entry carries the default of the last definition before it. This asks more than
// the promise does, since a change commits before it is acknowledged.
import { isAlive } from './timelines.mjs';

export function fenced({ run, epochs, rows }, violate) {
  const definitions = rows.filter(({ key }) => key === 'entry');
  const inherited = epochs.map(({ number }) =>
    definitions.findLast((row) => row.born < number && isAlive(row, number)),
  );
  let epoch;
  let definition;
  let creates = 0;
  let raced = 0;
  for (const row of rows) {
    if (row.born !== epoch) [epoch, definition] = [row.born, inherited[row.born]];
    if (row.key === 'entry') definition = row;
    if (!row.key.startsWith('entry/') || row.tag !== 'begin') continue;
    creates++;
    if (row.op?.start < definition?.op?.end) raced++;
    const inForce = definition?.value ?? run.initial.entry;
    if (row.value !== inForce) {
      violate(`${row.key} was checked under ${row.value}, and committed under ${inForce}`, row.op);
    }
  }
  return { 'creates placed in commit order': creates, 'of them raced with a change of their object': raced };
}
