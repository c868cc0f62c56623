/** The keys that lead to each thing inside a value. */
export const pathsIn = (value, path = []) =>
  typeof value === 'object' && value
    ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
    : [];

export function withValueAt(original, path, value) {
  const copy = structuredClone(original);
  path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
  return copy;
}
