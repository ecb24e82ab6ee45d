// Loaded with --require, it moves a process's wall clock by CLOCK_SKEW milliseconds.
const skew = Number(process.env.CLOCK_SKEW);
const Real = Date;
globalThis.Date = new Proxy(Real, {
  construct: (_, args) => (args.length > 0 ? new Real(...args) : new Real(Real.now() + skew)),
  get: (_, key) => (key === 'now' ? () => Real.now() + skew : Real[key]),
});
