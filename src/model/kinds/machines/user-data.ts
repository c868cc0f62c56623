import { sha256 } from '../../json.js';
import { notesOf } from '../../ownership.js';
import { decoded, InvalidValue, optional } from '../../schema.js';
import type { Tags } from '../../tags.js';
import { anyOf, matching, object, text } from '../../values.js';

const MOST_BYTES = 16 * 1024;
export const FOR_CLOUD_INIT = /^(#cloud-config|#include|## template:|content-type:|mime-version:)/i;

/** All that a plan or a snapshot knows of user data. */
export interface UserData {
  size: number;
  digest: string;
  /** The place in S3 that it is stored under, with no closing slash. */
  s3?: string | undefined;
}

export const fingerprint = (content: Uint8Array): UserData => ({
  size: content.length,
  digest: sha256(content).slice(0, 16),
});

/** Kept to what needs no quoting in a tag or a shell. */
export const s3Location = decoded(
  {
    ...matching(
      '^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[A-Za-z0-9._-]+)*/?$',
      's3://bucket/prefix, in letters, digits and ._-',
    ),
    maxLength: 110,
  },
  (url) => url.replace(/\/$/, ''),
);

export function splitS3Url(url: string): { Bucket: string; Key: string } {
  const Bucket = url.replace(/^s3:\/\/|\/.*/gs, '');
  return { Bucket, Key: url.slice(`s3://${Bucket}/`.length) };
}

/** The folder of a resource's user data. The tag could have been edited, and must not lead to anyone else's objects. */
export const folderIn = (tags: Tags): string | undefined =>
  notesOf(tags).s3?.match(/^s3:\/\/.+\/trueup-[0-9a-f]{16}\/$/)?.[0];

/** The place that a manifest named, from the folder that trueup made there. */
export const locationOf = (folder: string): string => folder.replace(/\/[^/]*\/$/, '');

const inFull = object({
  text: optional(text(), 'The content.'),
  file: optional(text({ minLength: 1 }), 'A file that holds it, relative to the manifest.'),
  s3: optional(s3Location, 'Store it there, and give the machine a short script that fetches and runs it.'),
});

export const userData = decoded(anyOf(text(), inFull), (value, { readFile }) => {
  const { text, file, s3 } = typeof value === 'string' ? { text: value, file: undefined, s3: undefined } : value;
  let content: Buffer;
  if (text !== undefined && file === undefined) content = Buffer.from(text);
  else if (file !== undefined && text === undefined) content = readFile(file);
  else throw new InvalidValue('User data has one source.', 'Give text or file.');
  if (!s3 && content.length > MOST_BYTES) {
    const cause = `The user data is ${content.length} bytes, and AWS takes 16 KB (${MOST_BYTES}).`;
    throw new InvalidValue(cause, 'Add "s3: s3://bucket/prefix" to store it there, or shorten it.');
  }
  if (s3 && FOR_CLOUD_INIT.test(content.toString('latin1', 0, 32))) {
    const cause = "User data in S3 is run as a script, and this is in one of cloud-init's other formats.";
    throw new InvalidValue(cause, 'Make it a script, or remove s3.');
  }
  return { ...fingerprint(content), s3, base64: content.toString('base64') };
});
