export {
  DeleteObjectCommand,
  GetBucketEncryptionCommand,
  HeadObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client as Client,
} from '@aws-sdk/client-s3';
