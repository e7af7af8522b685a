// The helpdesk's field types: what each stores, and what it refuses.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

const options = ['red', 'green'].map((value) => ({ value, label: value.toUpperCase() }));
const stores = (sent, read = sent) => ({ sent, read });
const refuses = (sent, code) => ({ sent, code });

const types = [
  [{ type: 'textarea' }, stores(' two\r\nlines '), stores(12, '12')],
  [{ type: 'email' }, stores('Ann@Example.com'), refuses('ann at example', 'invalid_email')],
  [{ type: 'url' }, stores('https://example.com/?q=1'), refuses('example.com', 'invalid_url')],
  [{ type: 'number' }, stores(-1.5), stores('20', 20), refuses('many', 'invalid_number')],
  [{ type: 'currency', scale: 2 }, stores(4800.55), refuses(0.125, 'max_scale')],
  [{ type: 'boolean' }, stores(false), stores('1', true), refuses('maybe', 'invalid_boolean')],
  [{ type: 'date' }, stores('2024-03-01T23:30:00-08:00', '2024-03-01'), refuses('2023-02-29', 'invalid_date')],
  [{ type: 'datetime' }, stores('2024-03-01T23:30:00.5+02:00', '2024-03-01T21:30:00.500Z'), refuses(1, 'invalid_date')],
  [{ type: 'select', options }, stores('red'), refuses('RED', 'invalid_option')],
  [
    { type: 'multiselect', options },
    stores(['red', 'green']),
    stores('red', ['red']),
    refuses(['x'], 'invalid_option'),
  ],
  [{ type: 'lookup', reference: 'desk_company' }, refuses('nobody', 'reference_not_found'), refuses(7, 'invalid_type')],
];

onEachStore((store) => {
  const cluster = useCluster(store);

  for (const [field, ...cases] of types) {
    test(field.type, async () => {
      const { root } = cluster;
      const name = await newObject(root, { value: field });
      const path = `/data/${name}/${(await create(root, name, {})).id}`;
      for (const { sent, read, code } of [...cases, stores(null)]) {
        for (const write of [root.post(`/data/${name}`, { value: sent }), root.patch(path, { value: sent })]) {
          if (code) {
            const { body } = await refused(write, 400, 'VALIDATION_FAILED');
            assert.equal(body.fields.map((entry) => `${entry.field} ${entry.code}`).join(), `value ${code}`);
          } else {
            const { record } = await ok(root.get(`/data/${name}/${(await ok(write)).id}`));
            assert.deepEqual(record.value, read);
          }
        }
      }
    });
  }
});
