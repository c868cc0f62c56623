/** The values of a record, in one normal form for what a manifest says and what Route 53 lists. */
import { canonicalAddress, isIpv6 } from '../../cidr.js';
import { InvalidValue } from '../../schema.js';
import { parseDomainName } from './names.js';

export const RECORD_TYPES = ['A', 'AAAA', 'CNAME', 'TXT', 'MX', 'SRV', 'CAA', 'NS', 'PTR'] as const;

export type RecordType = (typeof RECORD_TYPES)[number];

const LONGEST_VALUE = 4000;
const LONGEST_STRING = 255;
const QUOTED = /"((?:[^"\\]|\\.)*)"/gs;

/** The strings of a TXT value, with one character for each byte. Text without quotes is cut into as many as it needs. */
function stringsOf(value: string): string[] {
  const bytes = Buffer.from(value).toString('latin1');
  const isQuoted = bytes.startsWith('"') && bytes.replace(QUOTED, '').trim() === '';
  if (!isQuoted) return bytes.match(new RegExp(`.{1,${LONGEST_STRING}}`, 'gs')) ?? [];
  const unescaped = (_: string, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : code;
  return Array.from(bytes.matchAll(QUOTED), ([, text = '']) => text.replace(/\\([0-7]{3}|.)/gs, unescaped));
}

const escaped = (text: string) =>
  text.replace(/["\\]/g, '\\$&').replace(/[^ -~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);

/** What a client reads in a TXT value that is in ASCII. */
export const textIn = (value: string): string => stringsOf(value).join('');

export function toText(value: string): string {
  const strings = stringsOf(value);
  if (strings.some(({ length }) => length > LONGEST_STRING))
    throw new InvalidValue(
      `A quoted string holds ${LONGEST_STRING} bytes.`,
      'Leave the quotes out, and it is split for you.',
    );
  return strings.map((text) => `"${escaped(text)}"`).join(' ');
}

function toAddress(value: string, type: 'A' | 'AAAA'): string {
  const address = canonicalAddress(value);
  if (isIpv6(address) === (type === 'AAAA')) return address;
  throw new InvalidValue(`An ${type} record cannot hold ${value}.`, `Use type: ${type === 'A' ? 'AAAA' : 'A'}.`);
}

/** A lone dot says that there is no such service. */
const toHost = (value: string) => (value === '.' ? value : parseDomainName(value));

function toNumbersAndHost(value: string, example: string): string {
  const numbers = value.trim().split(/\s+/);
  const host = numbers.pop();
  const fits = numbers.length === example.split(' ').length - 1 && numbers.every((one) => /^\d{1,5}$/.test(one));
  if (host && fits) return [...numbers.map(Number), toHost(host)].join(' ');
  throw new InvalidValue(`${JSON.stringify(value)} does not fit this type.`, `Write one such as "${example}".`);
}

function toAuthority(value: string): string {
  const [, flags, tag, text] = /^(\d{1,3})\s+(\w+)\s+"?([ !#-~]*)"?$/.exec(value.trim()) ?? [];
  if (tag) return `${Number(flags)} ${tag} "${text}"`;
  throw new InvalidValue(`${JSON.stringify(value)} does not fit this type.`, 'Write one such as "0 issue amazon.com".');
}

const PARSERS: Record<RecordType, (value: string) => string> = {
  A: (value) => toAddress(value, 'A'),
  AAAA: (value) => toAddress(value, 'AAAA'),
  CNAME: parseDomainName,
  TXT: toText,
  MX: (value) => toNumbersAndHost(value, '10 mail.example.com'),
  SRV: (value) => toNumbersAndHost(value, '10 5 5060 sip.example.com'),
  CAA: toAuthority,
  NS: parseDomainName,
  PTR: parseDomainName,
};

export const isRecordType = (type: string): type is RecordType => Object.hasOwn(PARSERS, type);

/** The value in normal form, or why it has none. */
export function parseValue(type: RecordType, value: string): string | InvalidValue {
  try {
    const parsed = PARSERS[type](value);
    if (parsed.length <= LONGEST_VALUE) return parsed;
    return new InvalidValue(`A value holds ${LONGEST_VALUE} characters.`, 'Shorten it.');
  } catch (error) {
    if (error instanceof InvalidValue) return error;
    throw error;
  }
}

/** A value that no manifest could hold stays as it is. */
export function normalValue(type: string, value: string): string {
  const parsed = isRecordType(type) && parseValue(type, value);
  return typeof parsed === 'string' ? parsed : value;
}
