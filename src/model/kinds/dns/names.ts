/** Names in DNS. Their normal form is in lower case, with no escapes and no final dot. */
import { decoded, InvalidValue, type Schema } from '../../schema.js';
import { text } from '../../values.js';

export const LONGEST_NAME = 253;

const LABEL = /^[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?$/;

/** Route 53 lists a name with octal escapes, such as `\052` for `*`. */
export const normalName = (name: string): string =>
  name
    .replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)))
    .toLowerCase()
    .replace(/\.$/, '');

export const isWithin = (name: string, parent: string): boolean => name === parent || name.endsWith(`.${parent}`);

export function parseDomainName(given: string): string {
  const name = normalName(given);
  const labels = name.replace(/^\*\./, '').split('.');
  if (name.length <= LONGEST_NAME && labels.every((label) => LABEL.test(label))) return name;
  const fix = /[^ -~]/.test(name)
    ? 'Write a name in another script as Punycode, which starts with xn--.'
    : 'Give the name alone, such as shop.example.com or *.example.com.';
  throw new InvalidValue(`${JSON.stringify(given)} is not a name in DNS.`, fix);
}

/** It may start with `*.`. */
export const domainName: Schema<string> = decoded(
  text({ minLength: 1, title: 'a name such as shop.example.com' }),
  parseDomainName,
);
