// A figure is `{ name, unit, samples, atLeast?, atMost?, under? }`. A target is judged on the median of the samples.
// A contender's rate also has its `key`, by which the chart finds it.

export function median(samples) {
  const sorted = [...samples].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const percentile = (sorted, share) => sorted[Math.ceil(share * sorted.length) - 1];

const digitsFor = (value) => (value < 10 ? 2 : value < 100 ? 1 : 0);
export const format = (value) => value.toLocaleString('en', { maximumFractionDigits: digitsFor(value) });

export const isMissed = ({ samples, atLeast = -Infinity, atMost = Infinity, under = Infinity }) =>
  !(median(samples) >= atLeast && median(samples) <= atMost && median(samples) < under);

function describeTarget(figure) {
  const bounds = { 'at least': figure.atLeast, 'at most': figure.atMost, under: figure.under };
  const [words, bound] = Object.entries(bounds).find(([, value]) => value !== undefined) ?? [];
  return words ? `target ${words} ${format(bound)} ${figure.unit}: ${isMissed(figure) ? 'MISSED' : 'met'}` : '';
}

export function printFigures(figures) {
  for (const figure of figures) {
    const { name, unit, samples } = figure;
    const spread = samples.length > 1 ? `(${format(Math.min(...samples))} to ${format(Math.max(...samples))})` : '';
    const columns = [name.padEnd(42), format(median(samples)).padStart(8), unit.padEnd(3), spread.padEnd(20)];
    console.log(`  ${columns.join(' ')} ${describeTarget(figure)}`.trimEnd());
  }
}
