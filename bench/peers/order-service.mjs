// What the servers on Graphile Worker and on DBOS share: two inserts, and the least HTTP that `wrk` can drive.
// They check no session, permission or value. Their arguments are a port and the URL of a database.
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { json } from 'node:stream/consumers';

const [port, connectionString] = process.argv.slice(2);

/** Connections stay open while the other contenders have their turns. */
export const poolOptions = { connectionString, max: 25, idleTimeoutMillis: 0 };

// Either queue may run a step twice. An insert that can be repeated is the cheapest way to make it count once.
export const insertInto = (table) => `INSERT INTO ${table} (id, code, customer, assignee, amount, note)
  VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO NOTHING`;

export const valuesOf = ({ id, code, customer, assignee, amount, note }) => [
  id,
  code,
  customer,
  assignee,
  amount,
  note,
];

/** A prepared statement, for `pg`. */
export const followUpOf = (order) => ({
  name: 'follow_up',
  text: insertInto('desk_draft_follow_up'),
  values: valuesOf({ ...order, code: order.id }),
});

/** Answers each POST with the record that `create` gives for its order. */
export function serve(create) {
  const server = http.createServer(async (request, response) => {
    if (request.method !== 'POST') return response.end();
    try {
      const body = JSON.stringify({ record: await create({ ...(await json(request)), id: randomUUID() }) });
      response.writeHead(201, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) });
      response.end(body);
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
  });
  server.listen(Number(port), '127.0.0.1');
}
