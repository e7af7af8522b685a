// Datasets and their queries.
import { ok } from './api.mjs';

const named = (members, spell) => Object.entries(members).map(([name, member]) => ({ name, ...spell(member) }));

/** A dataset. A dimension may be given as its path, and a measure as `'sum amount'`. */
export function dataset(object, dimensions, measures, rest) {
  const aggregate = ([name, field]) => ({ aggregate: name, field });
  return {
    name: 'figures',
    label: 'Figures',
    object,
    dimensions: named(dimensions, (given) => (given.field ? given : { field: given })),
    measures: named(measures, (given) => (typeof given === 'string' ? aggregate(given.split(' ')) : given)),
    ...rest,
  };
}

export const derived = (op, ...of) => ({ derived: { op, of } });

/** Queries a dataset, given whole or by its name, and gives the response. */
export function ask(caller, source, selection, headers) {
  const body = { [typeof source === 'string' ? 'datasetName' : 'dataset']: source, selection };
  return caller.post('/analytics/dataset/query', body, headers);
}

/** The values of each row of the answer. */
export const cells = async (...question) => (await ok(ask(...question))).rows.map(Object.values);

/** The round trips of a warm request by an admin. `send` takes the headers. */
export async function warmRounds(send) {
  await ok(send());
  const response = await send({ 'x-os-debug-timing': '1' });
  await ok(response);
  return Number(response.headers.get('server-timing').match(/rounds;desc="(\d+)"/)[1]);
}
