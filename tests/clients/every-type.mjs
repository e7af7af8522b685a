// An object with a field of every type, and a value for each that can be written.
import { create, newObject, ok, saveObject, unique } from '../support/api.mjs';
import { action, formula, pure } from '../support/logic.mjs';
import { lookup, optionsOf, summary } from '../support/records.mjs';

const options = optionsOf({ red: 'Red', green: 'Green' });

const plain = [
  ['text textarea markdown html richtext code signature qrcode color password secret', 'words'],
  ['email', 'ann@example.com'],
  ['url', 'https://example.com/'],
  ['phone', '+1 555 0100'],
  ['number currency percent rating slider progress', 2.5],
  ['boolean toggle', true],
  ['date', '2026-03-04'],
  ['datetime', '2026-03-04T05:06:07.000Z'],
  ['time', '09:30'],
  ['json', [1, { a: null }]],
  ['tags', ['any', 'words']],
  ['file image avatar video audio', 'file_1'],
  ['composite record', { a: 1 }],
  ['repeater', [{ a: 1 }]],
  ['location', { lat: 1, lng: 2 }],
  ['address', { city: 'Lund' }],
  ['vector', [1, 2]],
];

/** Saves it under this name, and gives `{ fields, values }`. Only `title` is required. */
export async function saveEveryType(root, name) {
  const company = await create(root, 'desk_company', { name: unique('co') });
  const title = { type: 'text', required: true, maxLength: 20 };
  await ok(saveObject(root, name, { title }));
  const parent = await create(root, name, { title: 'Parent' });
  const child = await newObject(root, { parent: lookup(name) });
  const entries = [
    ['title', title, 'Full'],
    ...plain.flatMap(([types, value]) => types.split(' ').map((type) => [`a_${type}`, { type }, value])),
    ...['select', 'radio'].map((type) => [`a_${type}`, { type, options }, 'red']),
    ...['multiselect', 'checkboxes'].map((type) => [`a_${type}`, { type, options }, ['green', 'red']]),
    ['a_lookup', lookup('desk_company'), company.id],
    ['a_master_detail', { type: 'master_detail', reference: 'desk_company' }, company.id],
    ['a_tree', { type: 'tree', reference: name }, parent.id],
    ['a_user', { type: 'user' }, root.id],
    ['a_autonumber', { type: 'autonumber' }],
    ['a_formula', { ...formula('size(record.title)'), returnType: 'number' }],
    ['a_summary', summary(child, 'count')],
    ['selects', { type: 'select', options, multiple: true }, ['red']],
    ['lookups', lookup('desk_company', { multiple: true }), [company.id]],
    ['files', { type: 'file', multiple: true }, ['file_1']],
    ['stars', { type: 'number', required: true, min: 1, max: 5, defaultValue: 3 }, 4],
    ['fixed', { type: 'text', readonly: true }],
  ];
  const fields = Object.fromEntries(entries);
  const params = [{ name: 'n', type: 'number', required: true }, { field: 'a_select' }];
  await ok(saveObject(root, name, fields, { actions: [action('twice', pure('return input.n * 2;'), { params })] }));
  const written = entries.filter((entry) => entry.length > 2);
  return { fields, values: Object.fromEntries(written.map(([key, , value]) => [key, value])) };
}
