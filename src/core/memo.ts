/** Computes once for each object. Any further arguments must be the same whenever that object is. */
export function memoized<Key extends object, Rest extends unknown[], Value>(
  compute: (key: Key, ...rest: Rest) => Value,
) {
  const values = new WeakMap<Key, Value>();
  return (key: Key, ...rest: Rest): Value => {
    if (!values.has(key)) values.set(key, compute(key, ...rest));
    return values.get(key) as Value;
  };
}
