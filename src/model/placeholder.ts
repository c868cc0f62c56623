/**
 * A step's input is the SDK's input with two kinds of gap, both filled just before the call: `<new:Vpc/main>` for an id
 * that an earlier step produces (`<new:Kind/name#output>` for its other outputs), and `<secret:…>` for user data
 * or a client secret.
 */
import { asId, type Id } from './id.js';
import { stringsIn } from './json.js';

const PLACEHOLDERS = /<(?:new|secret):[^<>]+>/g;

export const placeholder = (subject: string): Id => asId(`<new:${subject}>`);

export const isPlaceholder = (id: string): boolean => id.startsWith('<new:');

/** Another output of the step that produces `id`, such as a name or a version number. */
export const outputOf = (id: string, output: string): Id => asId(`${id.slice(0, -1)}#${output}>`);

export const secretPlaceholder = (digest: string): string => `<secret:${digest}>`;

/** User data is base64, as EC2 takes it. This form of its placeholder is filled with the bytes themselves. */
export const asBytes = (secret: string): string => outputOf(secret, 'bytes');

export const placeholdersIn = (value: unknown): string[] => stringsIn(value).join('<>').match(PLACEHOLDERS) ?? [];

/** The placeholder that the producing step declares. */
export const producerOf = (gap: string): Id => asId(gap.replace(/#[^#>]*>$/, '>'));

export const fillPlaceholders = (text: string, fill: (gap: string) => string): string =>
  text.replace(PLACEHOLDERS, fill);
