/** Holds a port to its list of features: each is `{ feature, field }` if the port has it, and `{ feature, left }` if not. */
import * as assert from 'uvu/assert';

/** A list on the way stands for any of its items. */
function gives(value, [key, ...rest]: string[]) {
  if (key === undefined) return value !== undefined;
  if (Array.isArray(value)) return value.some((item) => gives(item, [key, ...rest]));
  return gives(value?.[key], rest);
}

/** `field` is a kind and a path into its spec, such as `Instance.disks.tags`, or into its `metadata`. */
function isGiven(field, documents) {
  const [kind, ...path] = field.replaceAll('[]', '').split('.');
  return documents.some((one) => one.kind === kind && gives(path[0] === 'metadata' ? one : (one.spec ?? {}), path));
}

export function assertCovered(features, ...stacks) {
  const documents = stacks.flatMap((stack) => stack.documents);
  const namesOf = (isFaulty) => features.filter(isFaulty).map(({ feature }) => feature);
  assert.equal(
    namesOf(({ field, left }) => !field === !left),
    [],
    'each has either a field or a reason',
  );
  assert.equal(
    namesOf(({ feature }, index) => features.findIndex((one) => one.feature === feature) < index),
    [],
    'repeated',
  );
  assert.equal(
    namesOf(({ field }) => field && !isGiven(field, documents)),
    [],
    'not given in the port',
  );
}
