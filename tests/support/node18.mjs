// What the conformance cases use of Node 20, and Debian 12's Node 18 lacks.
function supply(prototype, name, value) {
  if (!(name in prototype)) Object.defineProperty(prototype, name, { value });
}

supply(Array.prototype, 'toSorted', function (compare) {
  return [...this].sort(compare);
});

// `get` joins the cookies with commas. The comma in an expiry date is not followed by `name=`.
supply(Headers.prototype, 'getSetCookie', function () {
  return this.get('set-cookie')?.split(/, (?=[^\s;=]+=)/) ?? [];
});
