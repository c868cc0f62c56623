import { NO_SUCH_CERTIFICATE } from '../../aws/acm.js';
import type { ActionOf } from '../../model/actions.js';
import { deletedOn, type Policies, SAFE, UNTAGGING } from '../policy.js';

export const ACM: Policies<ActionOf<'acm'>> = {
  'acm:RequestCertificate': {
    resend: 'with a token',
    token: 'per run',
    tokenAs: { parameter: 'IdempotencyToken', length: 32 },
    outputs: ({ CertificateArn }) => ({ id: CertificateArn }),
    advice: [
      ['LimitExceededException', 'By default ACM allows 10 names on a certificate, and limits the requests in a year.'],
    ],
  },
  'acm:AddTagsToCertificate': SAFE,
  'acm:RemoveTagsFromCertificate': UNTAGGING,
  'acm:DeleteCertificate': {
    ...deletedOn(NO_SUCH_CERTIFICATE),
    // ACM hears late that a listener has let go.
    notYet: { errors: ['ResourceInUseException'], seconds: 1200, isInevitable: true },
    deletes: ({ CertificateArn }) => CertificateArn,
  },
};
