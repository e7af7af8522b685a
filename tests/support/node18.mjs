// What the conformance cases use of Node 20 and Debian 12's Node 18 lacks.
const arrayMethods = {
  toSorted(compare) {
    return [...this].sort(compare);
  },
  toReversed() {
    return [...this].reverse();
  },
};

for (const [name, value] of Object.entries(arrayMethods)) {
  if (!(name in Array.prototype)) Object.defineProperty(Array.prototype, name, { value });
}
