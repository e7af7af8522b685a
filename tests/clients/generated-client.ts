// A program against the types that openapi-typescript makes. Each expected error fails the check if it does not occur.
import createClient from 'openapi-fetch';

import type { components, paths } from './api.js';

export async function run(baseUrl: string, email: string, password: string) {
  const session = await createClient<paths>({ baseUrl }).POST('/api/v1/auth/sign-in/email', {
    body: { email, password },
  });
  const api = createClient<paths>({ baseUrl, headers: { authorization: `Bearer ${session.data?.token}` } });

  const company = await api.POST('/api/v1/data/desk_company', { body: { name: 'Typed' } });
  const made = await api.POST('/api/v1/data/sample', {
    body: { title: 'Typed', a_select: 'red', selects: ['green'], a_lookup: company.data?.id, a_date: null },
  });
  if (!made.data) throw new Error(made.error.code);
  const title: string = made.data.record.title;
  const colour: 'red' | 'green' | null = made.data.record.a_select;
  const length: number | null = made.data.record.a_formula;

  const path = { id: made.data.id };
  await api.PATCH('/api/v1/data/sample/{id}', { params: { path }, body: { stars: 5 } });
  const read = await api.GET('/api/v1/data/sample/{id}', {
    params: { path, query: { select: ['title', 'a_lookup'], expand: ['a_lookup'] } },
  });
  const related = read.data?.record.a_lookup;
  const page = await api.POST('/api/v1/data/sample/query', {
    body: { where: { stars: { $gt: 4 } }, fields: ['stars'] },
  });
  const twice = await api.POST('/api/v1/actions/sample/twice', { body: { params: { n: 4 } } });
  const refused = await api.POST('/api/v1/data/sample', { body: { title: 'Typed', stars: 6 } });
  return {
    made: [title, colour, length],
    company: typeof related === 'object' ? related?.name : related,
    records: page.data?.records,
    twice: twice.data?.data,
    refused: refused.error?.fields?.map(({ field }) => field),
  };
}

// openapi-fetch infers a body's type, and TypeScript then lets a surplus key pass.
type Schemas = components['schemas'];
// @ts-expect-error: no such field
export const misspelt: Schemas['sample.create'] = { title: 'x', a_txet: 'x' };
// @ts-expect-error: read-only
export const numbered: Schemas['sample.create'] = { title: 'x', a_autonumber: '1' };
// @ts-expect-error: no such field to filter on
export const filtered: Schemas['sample.query'] = { where: { titel: 'x' } };

export async function mistakes(api: ReturnType<typeof createClient<paths>>) {
  // @ts-expect-error: no such field to select
  await api.GET('/api/v1/data/sample', { params: { query: { select: ['titel'] } } });
  // @ts-expect-error: a required field is missing
  await api.POST('/api/v1/data/sample', { body: { a_text: 'x' } });
  // @ts-expect-error: a required field is null
  await api.POST('/api/v1/data/sample', { body: { title: null } });
  // @ts-expect-error: the wrong type
  await api.POST('/api/v1/data/sample', { body: { title: 'x', a_number: 'many' } });
  // @ts-expect-error: not an option
  await api.POST('/api/v1/data/sample', { body: { title: 'x', a_select: 'blue' } });
  // @ts-expect-error: not a reference
  await api.GET('/api/v1/data/sample', { params: { query: { expand: ['title'] } } });
  // @ts-expect-error: the wrong type of param
  await api.POST('/api/v1/actions/sample/twice', { body: { params: { n: '4' } } });
  // @ts-expect-error: no such object
  await api.GET('/api/v1/data/simple');
  const { data } = await api.GET('/api/v1/data/sample');
  // @ts-expect-error: no such field to read
  return data?.records[0].titel;
}
