// A member creates records in a plain object, and in one with the same fields, three rules and a before hook.
import { allow, crud } from '../../tests/support/access.mjs';
import { newObject, newUser } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { newHook, pure, rule } from '../../tests/support/logic.mjs';
import { optionsOf } from '../../tests/support/records.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { interleave, script, wrk } from '../load.mjs';

const fields = {
  code: { type: 'text', required: true },
  stage: { type: 'select', options: optionsOf({ open: 'Open', paid: 'Paid' }) },
  amount: { type: 'currency', scale: 2 },
  due: 'date',
  note: 'text',
};
const validations = [
  rule('record.amount != null && record.amount < 0'),
  rule(undefined, { type: 'format', field: 'code', regex: '^[A-Z]+-\\d+$' }),
  rule(undefined, { type: 'state_machine', field: 'stage', initialStates: ['open'], transitions: { open: ['paid'] } }),
];
const hook = pure('ctx.input.code = ctx.input.code.toUpperCase(); ctx.input.note = `Taken by ${ctx.user.email}`;');
const order = { code: 'ord-1', stage: 'open', amount: 48.5, due: '2024-03-04' };

const measureOn = (label, database, { seconds, repeats }) =>
  withScope(async (scope) => {
    const { root } = await startCluster(scope, database, { bus: null });
    const [plain, guarded] = [await newObject(root, fields), await newObject(root, fields, { validations })];
    await newHook(root, guarded, 'beforeInsert', hook);
    const member = await newUser(root);
    await allow(root, member, { [plain]: crud, [guarded]: crud });

    const rateOf = async (object, mark, duration) => {
      const call = { method: 'POST', path: `/api/v1/data/${object}`, token: member.token, body: order };
      const creates = script(root.server.url, [{ ...call, mark, needles: [] }], { status: 201, markedBy: 'code' });
      return (await wrk(creates, duration)).rate;
    };
    const loads = (duration) => ({
      plain: () => rateOf(plain, 'ord-1', duration),
      guarded: () => rateOf(guarded, 'ORD-1', duration),
    });
    await interleave(1, loads(1)); // Opens the connections, prepares the statements and starts the script processes.
    const rates = await interleave(repeats, loads(seconds));
    const shares = rates.guarded.map((rate, run) => (100 * rate) / rates.plain[run]);
    return [
      { name: `Plain, on ${label}`, unit: '/s', samples: rates.plain },
      { name: '  with rules and a before hook', unit: '/s', samples: rates.guarded },
      { name: '  as a share of plain', unit: '%', samples: shares, atLeast: 50 },
    ];
  });

export const measure = async (options) => [
  ...(await measureOn('PostgreSQL', await newDatabase('postgres', options.postgres.url), options)),
  ...(await measureOn('SQLite', await newDatabase('sqlite'), options)),
];
