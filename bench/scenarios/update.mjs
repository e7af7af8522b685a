// The clerk changes the note of each of 10,000 orders, in a scattered order. No index holds the note.
import { contest } from '../contest.mjs';
import { clerk, columns, firstId, order, rowsWritten, tables } from '../orders.mjs';

const changed = (n) => ({ ...order((n * 7919) % rowsWritten), note: `Call back, ${n}` });

export const workload = {
  title: 'Update',
  isWrite: true,
  calls: 2 * rowsWritten, // So a row never gets the note that it has.
  markedBy: 'note',
  user: () => clerk,
  rest: (n) => ({ method: 'PATCH', route: `/${changed(n).id}`, body: { note: changed(n).note } }),
  graphql: (n, fields) => ({
    query: `mutation ($id: String!, $note: String!) {
      result: updateDeskDraftById(input: { id: $id, deskDraftPatch: { note: $note } }) {
        record: deskDraft { ${fields} } } }`,
    variables: { id: changed(n).id, note: changed(n).note },
  }),
  expected: (n) => ({ records: [changed(n)] }),
  bare: {
    'the UPDATE': `\\set id ${firstId.order} + random(0, ${rowsWritten - 1})
      \\set note random(100000000000000, 999999999999999)
      UPDATE ${tables.written} SET note = :note, updated_at = now(), updated_by = :clerk WHERE id = :id
      RETURNING ${columns};`,
  },
};

export const measure = (options) => contest(workload, { lockstep: { share: 50 } }, options);
