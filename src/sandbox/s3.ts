import type * as S3 from '@aws-sdk/client-s3';
import { type Actions, action, type Given } from './action.js';
import type { Cloud } from './cloud.js';
import { digest, fromPairs, lookup, store, type Tags, toPairs } from './data.js';
import { refuse, unsupported } from './errors.js';
import { bucketExists } from './identities.js';
import { paginate } from './paging.js';
import type { S3Object } from './state.js';

const LOCATION = ['Bucket!', 'Key!', 'ExpectedBucketOwner'] as const;

type Location = Given<Pick<S3.GetObjectRequest, 'Bucket' | 'Key' | 'ExpectedBucketOwner'>>;

function pathOf(cloud: Cloud, { Bucket, Key, ExpectedBucketOwner = cloud.state.account }: Location): string {
  if (!bucketExists(cloud, Bucket)) refuse('NoSuchBucket', 'The specified bucket does not exist', 404);
  if (ExpectedBucketOwner !== cloud.state.account) refuse('AccessDenied', 'Access Denied');
  return `${Bucket}/${Key}`;
}

function findObject(cloud: Cloud, location: Location, code = 'NoSuchKey'): S3Object {
  return lookup(cloud.state.objects, pathOf(cloud, location)) ?? refuse(code, 'The specified key does not exist.', 404);
}

function checkConditions(cloud: Cloud, input: Location & { IfMatch?: string; IfNoneMatch?: string }): void {
  const { IfMatch, IfNoneMatch } = input;
  if (IfNoneMatch && IfNoneMatch !== '*') refuse('NotImplemented', 'If-None-Match takes only *', 501);
  const differs = IfMatch && ![IfMatch, `"${IfMatch}"`].includes(findObject(cloud, input).etag) && IfMatch !== '*';
  if (differs || (IfNoneMatch && lookup(cloud.state.objects, pathOf(cloud, input)))) {
    refuse('PreconditionFailed', 'At least one of the pre-conditions you specified did not hold', 412);
  }
}

function defaultEncryption({ state }: Cloud, bucket: string) {
  const KMSMasterKeyID = lookup(state.hooks.bucketEncryption, bucket)?.kmsKey;
  return { SSEAlgorithm: KMSMasterKeyID ? ('aws:kms' as const) : ('AES256' as const), KMSMasterKeyID };
}

/** The account's own key that a put would use, if any. With `aws:kms` and no key, S3 uses AWS's. */
export const keyForPut = (
  cloud: Cloud,
  { Bucket = '', ServerSideEncryption, SSEKMSKeyId }: Partial<S3.PutObjectRequest>,
) => (ServerSideEncryption ? SSEKMSKeyId : defaultEncryption(cloud, Bucket).KMSMasterKeyID);

function checkEncryption(
  cloud: Cloud,
  { Bucket, ServerSideEncryption, SSEKMSKeyId }: Given<S3.PutObjectCommandInput>,
): void {
  if (SSEKMSKeyId && ServerSideEncryption !== 'aws:kms')
    refuse('InvalidArgument', 'A KMS key requires the header x-amz-server-side-encryption: aws:kms');
  const { SSEAlgorithm, KMSMasterKeyID } = defaultEncryption(cloud, Bucket);
  const isNamed = ServerSideEncryption === SSEAlgorithm && SSEKMSKeyId === KMSMasterKeyID;
  if (!isNamed && lookup(cloud.state.hooks.bucketEncryption, Bucket)?.mustBeNamed)
    refuse(
      'AccessDenied',
      'User is not authorized to perform: s3:PutObject with an explicit deny in a resource-based policy',
    );
}

function checkTags(tags: Tags): Tags {
  return Object.keys(tags).length > 10 ? refuse('BadRequest', 'Object tags cannot be greater than 10') : tags;
}

const sizeOf = (object: S3Object) => Buffer.byteLength(object.body, 'base64');

function renderHead(object: S3Object) {
  return {
    ETag: object.etag,
    ContentLength: sizeOf(object),
    ContentType: object.contentType,
    LastModified: new Date(object.modifiedAt),
    ServerSideEncryption: object.encryption,
    Metadata: object.metadata,
  };
}

export const s3Actions = {
  PutObject: action(
    [
      ...LOCATION,
      'Body',
      'ContentType',
      'ServerSideEncryption',
      'SSEKMSKeyId',
      'ACL',
      'Metadata',
      'Tagging',
      'IfMatch',
      'IfNoneMatch',
    ],
    (cloud, input) => {
      const { Body = '', ACL = 'private', Metadata = {} } = input;
      const path = pathOf(cloud, input);
      if (ACL !== 'private' && ACL !== 'bucket-owner-full-control')
        refuse('AccessControlListNotSupported', 'The bucket does not allow ACLs');
      const bytes =
        typeof Body === 'string' || Body instanceof Uint8Array
          ? Buffer.from(Body)
          : unsupported('a stream as the body of an object');
      checkEncryption(cloud, input);
      checkConditions(cloud, input);
      const object = store(cloud.state.objects, path, {
        body: bytes.toString('base64'),
        // Not an MD5, as under SSE-KMS, so that nothing comes to rely on that.
        etag: `"${digest(bytes).slice(0, 32)}"`,
        modifiedAt: cloud.now,
        contentType: input.ContentType ?? 'application/octet-stream',
        encryption: input.ServerSideEncryption ?? defaultEncryption(cloud, input.Bucket).SSEAlgorithm,
        metadata: Object.fromEntries(Object.entries(Metadata).map(([key, value]) => [key.toLowerCase(), value])),
        tags: checkTags(Object.fromEntries(new URLSearchParams(input.Tagging))),
      });
      return { ETag: object.etag, ServerSideEncryption: object.encryption };
    },
  ),

  GetObject: action(LOCATION, (cloud, input) => {
    const object = findObject(cloud, input);
    const bytes = Buffer.from(object.body, 'base64');
    const Body = {
      transformToString: async (encoding?: BufferEncoding) => bytes.toString(encoding),
      transformToByteArray: async () => Uint8Array.from(bytes),
    };
    return { ...renderHead(object), Body };
  }),

  HeadObject: action(LOCATION, (cloud, input) => {
    // A reply to HEAD has no body to say whether the bucket or the key is missing.
    if (!bucketExists(cloud, input.Bucket)) refuse('NotFound', 'Not Found', 404);
    return renderHead(findObject(cloud, input, 'NotFound'));
  }),

  DeleteObject: action([...LOCATION, 'IfMatch'], (cloud, input) => {
    checkConditions(cloud, input);
    delete cloud.state.objects[pathOf(cloud, input)];
  }),

  GetBucketEncryption: action(['Bucket!', 'ExpectedBucketOwner'], (cloud, input) => {
    pathOf(cloud, { ...input, Key: '' });
    const rule = { ApplyServerSideEncryptionByDefault: defaultEncryption(cloud, input.Bucket) };
    return { ServerSideEncryptionConfiguration: { Rules: [rule] } };
  }),

  GetObjectTagging: action(LOCATION, (cloud, input) => ({
    TagSet: toPairs(findObject(cloud, input).tags),
  })),

  PutObjectTagging: action([...LOCATION, 'Tagging!'], (cloud, input) => {
    findObject(cloud, input).tags = checkTags(fromPairs(input.Tagging.TagSet));
  }),

  ListObjectsV2: action(
    ['Bucket!', 'ExpectedBucketOwner', 'Prefix', 'MaxKeys', 'ContinuationToken'],
    (cloud, input): S3.ListObjectsV2Output => {
      const prefix = pathOf(cloud, { ...input, Key: input.Prefix ?? '' });
      const found = Object.entries(cloud.state.objects).filter(([path]) => path.startsWith(prefix));
      const size = Math.min(input.MaxKeys ?? 1000, 1000);
      const { items, token } = paginate(cloud, found, ([path]) => path, {
        token: input.ContinuationToken,
        size,
        ordered: true,
      });
      const contents = items.map(([path, object]) => ({
        Key: path.slice(input.Bucket.length + 1),
        ETag: object.etag,
        Size: sizeOf(object),
        LastModified: new Date(object.modifiedAt),
      }));
      return {
        Contents: items.length > 0 ? contents : undefined,
        KeyCount: items.length,
        IsTruncated: token !== undefined,
        NextContinuationToken: token,
      };
    },
  ),
} satisfies Actions<S3.S3>;
