// Reading /metrics.
import assert from 'node:assert/strict';

export const askForMetrics = (server, token) =>
  fetch(`${server.url}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });

/**
 * Scrapes a server. Gives a function that adds up the samples which have a name and these labels. It also has the
 * `text`, and the `samples` as `{ name, labels, value }`.
 */
export async function scrape(server, token) {
  const response = await askForMetrics(server, token);
  const text = await response.text();
  assert.equal(response.status, 200, text);
  const samples = text
    .split('\n')
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => {
      const [, name, labels = '', value] = line.match(/^(\w+)(?:\{(.*)\})? (\S+)$/) ?? assert.fail(line);
      const pairs = [...labels.matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1));
      return { name, labels: Object.fromEntries(pairs), value: Number(value) };
    });
  const sum = (name, labels = {}) =>
    samples
      .filter((one) => one.name === name && Object.keys(labels).every((key) => one.labels[key] === `${labels[key]}`))
      .reduce((total, { value }) => total + value, 0);
  return Object.assign(sum, { text, samples });
}
