/** AWS's description of a resource as a set of lines, so that two can be compared whatever their shape. */

/** The fields by which an item of a list is known. The first that an item has counts. */
const ITEM_KEYS = [
  'Key',
  'DeviceName',
  'DestinationCidrBlock',
  'DestinationIpv6CidrBlock',
  'DestinationPrefixListId',
  'PolicyName',
  'LifecycleHookName',
  'ScheduledActionName',
  'Priority',
  'Port',
];

const EC2_ID = /\b([a-z][a-z-]*)-[0-9a-f]{17}\b/g;

const keyOf = (item) => ITEM_KEYS.map((name) => item?.[name]).find((key) => key !== undefined) ?? '';

/** Such as `Tags[team].Value = payments`. Times and trueup's own tags are left out. */
export function linesOf(value, path = '') {
  if (value === undefined || value instanceof Date || String(value?.Key).startsWith('trueup:')) return [];
  if (Array.isArray(value)) return value.flatMap((item) => linesOf(item, `${path}[${keyOf(item)}]`));
  if (value === null || typeof value !== 'object') return [`${path} = ${value}`];
  return Object.entries(value).flatMap(([name, item]) => linesOf(item, path ? `${path}.${name}` : name));
}

/** The ids in the account at this moment. */
export const idsIn = (sandbox) => new Set(JSON.stringify(sandbox.inventory()).match(EC2_ID));

/**
 * The lines that went (`-`) and came (`+`). A resource of the stack goes by its address, so that a successor equals its
 * predecessor. An id that did not last, such as a root disk's, is cut to its prefix. Any other id has to stay the same.
 */
export function differences(before, after) {
  const isLasting = (id) => before.ids.has(id) && after.ids.has(id);
  const comparable = ({ lines, resources }) =>
    lines.map((line) =>
      resources
        .reduce((text, { id, address }) => text.replaceAll(id, address), line)
        .replace(EC2_ID, (id, prefix) => (isLasting(id) ? id : `${prefix}-*`)),
    );
  const [was, is] = [comparable(before), comparable(after)];
  return [...surplus(was, is).map((line) => `- ${line}`), ...surplus(is, was).map((line) => `+ ${line}`)];
}

/** Counts repeats, since two items of a list may give the same line. */
function surplus(lines, others) {
  const unmatched = [...others];
  return lines.filter((line) => !unmatched.includes(line) || !unmatched.splice(unmatched.indexOf(line), 1));
}
