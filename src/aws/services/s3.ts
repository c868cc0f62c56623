// Written by `npm run generate`, from the grants in src/model/iam.
export {
  S3Client as Client,
  DeleteObjectCommand,
  GetBucketEncryptionCommand,
  HeadObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
} from '@aws-sdk/client-s3';
