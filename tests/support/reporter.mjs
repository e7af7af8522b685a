// A node:test reporter that writes a line of JSON for each outcome, for test-file.mjs to read.
import { inspect } from 'node:util';

export default async function* report(events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') titles[data.nesting] = data.name;
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, type: kind } = data.details;
    // A suite counts only when it fails by itself, in a hook.
    if (kind === 'suite' && (!error || error.failureType === 'subtestsFailed')) continue;
    const title = [...titles.slice(0, data.nesting), data.name].join(': ');
    const failure = error && (error.cause?.stack ?? inspect(error.cause ?? error));
    yield `${JSON.stringify({ name: data.name, title, failure, isSkipped: Boolean(data.skip || data.todo) })}\n`;
  }
}
