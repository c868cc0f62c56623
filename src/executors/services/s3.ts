import type { Aws } from '../../aws/aws.js';
import { ignoring } from '../../aws/errors.js';
import type { ActionOf } from '../../model/actions.js';
import { asId } from '../../model/id.js';
import { OBJECT_METADATA } from '../../model/ownership.js';
import { type Policies, SAFE, type Sent } from '../policy.js';

const GRANT_KEY = 'If the bucket has a KMS key, grant kms:GenerateDataKey on it and s3:GetEncryptionConfiguration.';

/**
 * A bucket's policy can deny a put that does not name its default encryption. AES256 comes last, since it needs no
 * permission beyond those that `iam-policy` prints.
 */
async function namingEncryption(aws: Aws, input: Sent<'s3:PutObject'>) {
  const found = await aws.call('s3:GetBucketEncryption', { Bucket: input.Bucket }).catch(ignoring('AccessDenied'));
  const byDefault = found?.ServerSideEncryptionConfiguration?.Rules?.[0]?.ApplyServerSideEncryptionByDefault;
  const withS3Key = { ...input, ServerSideEncryption: 'AES256' as const };
  if (byDefault?.SSEAlgorithm === 'AES256') return [{ input: withS3Key }];
  const warning = `The bucket ${input.Bucket} denied a put with its default encryption, so the object has AES256.`;
  const fallback = { input: withS3Key, warning: `${warning} ${GRANT_KEY}` };
  if (!byDefault) return [fallback];
  const SSEKMSKeyId = byDefault.KMSMasterKeyID ? asId(byDefault.KMSMasterKeyID) : undefined;
  return [{ input: { ...input, ServerSideEncryption: byDefault.SSEAlgorithm, SSEKMSKeyId } }, fallback];
}

export const S3: Policies<ActionOf<'s3'>> = {
  's3:PutObject': {
    resend: 'refused',
    notYet: { errors: ['ConditionalRequestConflict'], seconds: 60 },
    ifDenied: namingEncryption,
    advice: [['AccessDenied', GRANT_KEY]],
    // A conditional put that is sent again loses to its own first attempt.
    refusals: ['PreconditionFailed'],
    async find(aws, { Bucket, Key, Metadata }) {
      const found = await aws.call('s3:HeadObject', { Bucket, Key }).catch(ignoring('NotFound'));
      return Object.values(OBJECT_METADATA).every((name) => found?.Metadata?.[name] === Metadata?.[name])
        ? {}
        : undefined;
    },
  },
  's3:DeleteObject': SAFE,
};
