import type { RecordSet } from './state.js';

export const WILDCARD = '\\052';

const octal = (sign: string) => `\\${sign.charCodeAt(0).toString(8).padStart(3, '0')}`;

export const unescaped = (name: string): string =>
  name.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));

/** As Route 53 stores a name, however it was given. */
export const storedName = (name: string): string =>
  `${unescaped(name)
    .toLowerCase()
    .replace(/\.$/, '')
    .replace(/[^a-z0-9_.-]/g, octal)}.`;

export const isWithin = (name: string, parent: string): boolean => name === parent || name.endsWith(`.${parent}`);

export const parentOf = (name: string): string => name.slice(name.indexOf('.') + 1);

export function isValidName(name: string): boolean {
  const plain = unescaped(name).slice(0, -1);
  return plain.length <= 253 && plain.split('.').every(({ length }) => length >= 1 && length <= 63);
}

/** Identifies a record set, and sorts as Route 53 lists them: by reversed labels, then type, then identifier. */
export function keyOf({
  Name,
  Type,
  SetIdentifier = '',
}: Pick<RecordSet, 'Name' | 'SetIdentifier'> & { Type: string }) {
  return `${Name.slice(0, -1).split('.').reverse().join('.')}. ${Type} ${SetIdentifier}`;
}
