// Row policies, shares and the questions about them.
import { grant, newSet, ok, query, unique } from './api.mjs';

export const crud = { allowRead: true, allowCreate: true, allowEdit: true, allowDelete: true };

export const policy = (object, operation, using, rest) => ({ name: unique('p'), object, operation, using, ...rest });

/** Grants a new set with these `objects` and whatever else a set holds, and gives its name. */
export async function allow(root, user, objects, rest) {
  const set = await newSet(root, objects, rest);
  await grant(root, user, set);
  return set;
}

/** Gives the response. */
export const share = (owner, object, id, recipient, accessLevel = 'read') =>
  owner.post(`/data/${object}/${id}/shares`, { recipientType: 'user', recipientId: recipient.id, accessLevel });

export const idsSeenBy = async (caller, object) => (await query(caller, object)).map(({ id }) => id).sort();

export const explain = (caller, question) => ok(caller.post('/security/explain', question));

const stale = '2001-01-01T00:00:00.000Z';

/** The real request for each operation. A write sends a stale version, so it changes nothing and is 409 if allowed. */
export const attempts = {
  read: (caller, object, id) => caller.get(`/data/${object}/${id}`),
  update: (caller, object, id) => caller.patch(`/data/${object}/${id}`, { expectedVersion: stale }),
  delete: (caller, object, id) => caller.delete(`/data/${object}/${id}?expectedVersion=${stale}`),
};

/** What the caller may do to a record, such as `'read update'`. */
export async function powersOver(caller, object, id) {
  const powers = [];
  for (const [operation, attempt] of Object.entries(attempts)) {
    const response = await attempt(caller, object, id);
    if ([200, 409].includes(response.status)) powers.push(operation);
    else if (response.status !== 404) await ok(response, 403);
  }
  return powers.join(' ');
}
