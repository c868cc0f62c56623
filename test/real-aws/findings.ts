/** What a trial learns about one row of docs/aws.md. `seen` is sent to strangers: figures and error codes only. */
import { AwsError } from '../../src/aws/errors.js';

export const finding = (isSo, seen = '') => ({ isSo, seen });

export const unsettled = (seen) => finding(undefined, seen);

/** The code alone, since AWS's messages name accounts and resources. */
export const codeOf = (error) => new AwsError('', error).code.replace(/[^\w.].*/s, '');

export const secondsBetween = (from, to) => Math.max(0, Math.round((to - from) / 1000));
