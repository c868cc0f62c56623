/** Places in a document. A pointer is a JSON pointer whose keys are not escaped. */

export type Path = readonly (string | number)[];

export const pointerTo = (path: Path): string => path.map((key) => `/${key}`).join('');

/** A pointer and those of everything around it, from the whole document inwards. */
export const pointersAround = (pointer: string): string[] =>
  Array.from(`${pointer}/`.matchAll(/\//g), ({ index }) => pointer.slice(0, index));

/** Whether a pointer is the same as `outer`, or leads further into it. */
export const isWithin = (pointer: string, outer: string): boolean => `${pointer}/`.startsWith(`${outer}/`);

const child = (value: unknown, key: string | number): unknown =>
  typeof value === 'object' && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;

export const valueAtPath = (document: unknown, path: Path): unknown => path.reduce(child, document);
