import { ignoring } from '../aws/errors.js';
import { splitS3Url } from '../model/kinds/machines/user-data.js';
import { OBJECT_METADATA } from '../model/ownership.js';
import type { Answer } from '../model/snapshot.js';
import type { Reading } from './reader.js';

/** The URLs of what is in a folder. Null if there is no such bucket. */
export async function readFolder(url: string, { aws }: Reading): Promise<string[] | null> {
  const { Bucket, Key: Prefix } = splitS3Url(url);
  const found = await aws
    .list('s3:ListObjectsV2', { Bucket, Prefix }, (page) => page.Contents)
    .catch(ignoring('NoSuchBucket'));
  return found?.map(({ Key }) => `s3://${Bucket}/${Key}`).sort() ?? null;
}

export async function readObject(url: string, { aws }: Reading): Promise<Answer<'object'>> {
  const found = await aws
    .call('s3:HeadObject', splitS3Url(url))
    .catch(ignoring('NotFound', 'NoSuchKey', 'NoSuchBucket'));
  if (!found) return null;
  return {
    etag: found.ETag ?? '',
    stack: found.Metadata?.[OBJECT_METADATA.stack],
    digest: found.Metadata?.[OBJECT_METADATA.digest],
  };
}
