/** Fetches the client secrets of logins, and tells one version of a secret from another without giving it away. */
import { scryptSync } from 'node:crypto';
import type { ParameterMetadata } from '@aws-sdk/client-ssm';
import type { Aws } from '../../../aws/aws.js';
import type { SecretSource } from '../../../model/kinds/balancing/client-secrets.js';
import type { Reading } from '../../reader.js';

/** OWASP's advice for storing passwords. */
const COST = { N: 2 ** 14, r: 8, p: 5 };

/** Enough to notice a change. */
const DIGEST_BYTES = 4;

const digests = new Map<string, string>();

/** Whoever reads the tags can test guesses against this, so each guess is made dear and good for one account only. */
async function slowDigest(name: string, value: string, aws: Aws): Promise<string> {
  const salt = `trueup ${(await aws.identity()).account} ${aws.region} ${name}`;
  const key = `${salt} ${value}`;
  const digest = digests.get(key) ?? scryptSync(value, salt, DIGEST_BYTES, COST).toString('hex');
  digests.set(key, digest);
  return `scrypt.${digest}`;
}

/** A parameter that is deleted and made again counts from 1 again, so the time belongs to its version. */
const versionOf = ({ Version, LastModifiedDate }: Pick<ParameterMetadata, 'Version' | 'LastModifiedDate'>) =>
  `ssm.${Version}.${Math.floor((LastModifiedDate?.getTime() ?? 0) / 1000)}`;

/** Undefined where there is none. A pipeline that withholds a secret leaves its variable empty. */
export async function readClientSecret({ store, name }: SecretSource, aws: Aws) {
  if (store === 'env') {
    const value = process.env[name];
    return value ? { value, version: await slowDigest(name, value, aws) } : undefined;
  }
  const { Parameters: [found] = [] } = await aws.call('ssm:GetParameters', { Names: [name], WithDecryption: true });
  return found?.Value ? { value: found.Value, version: versionOf(found) } : undefined;
}

/** A parameter's value is not read. */
export async function readSecretVersion(source: SecretSource, { aws }: Reading): Promise<string | null> {
  if (source.store === 'env') return (await readClientSecret(source, aws))?.version ?? null;
  const ParameterFilters = [{ Key: 'Name', Option: 'Equals', Values: [source.name] }];
  const [found] = await aws.list('ssm:DescribeParameters', { ParameterFilters }, (page) => page.Parameters);
  return found ? versionOf(found) : null;
}
