import { Aws, type AwsOptions } from '../aws/aws.js';
import { AwsError } from '../aws/errors.js';
import { located, type Manifests } from '../manifest/load.js';
import { addressOf } from '../model/address.js';
import { didYouMean } from '../model/problem.js';
import { KNOWN_REGIONS } from '../model/regions.js';

/** One stack's manifests, and the account that they are for. */
export interface Session extends Manifests {
  aws: Aws;
}

const stackProblem = (manifests: Manifests, at: string, cause: string, fix: string) =>
  located(manifests, [{ address: addressOf('Stack', manifests.desired.stack.name), at, cause, fix }]);

export async function openSession(manifests: Manifests, options: Omit<AwsOptions, 'region'> = {}): Promise<Session> {
  const aws = await Aws.connect({ ...options, region: manifests.desired.stack.region });
  if (!aws) {
    const fix = `${manifests.documents ? 'Set region here, pass' : 'Pass'} --region, or set AWS_REGION.`;
    throw stackProblem(manifests, '/spec', 'No region is set.', fix);
  }
  const { region } = aws;
  if (KNOWN_REGIONS.includes(region)) return { ...manifests, aws };
  // AWS may have opened the region since this release.
  const doubt = options.emulator ? 'the sandbox has no others' : await doubtAboutRegion(aws);
  if (!doubt) return { ...manifests, aws };
  const fix = didYouMean(region, KNOWN_REGIONS) ?? 'Check the Stack, --region and AWS_REGION.';
  throw stackProblem(manifests, '/spec/region', `"${region}" is not a known region, and ${doubt}.`, fix);
}

/** Why the region seems not to exist. Undefined if EC2 answers there, even with a refusal. */
async function doubtAboutRegion(aws: Aws): Promise<string | undefined> {
  const error = await aws.call('ec2:DescribeAddresses', {}).catch((thrown) => thrown);
  if (!(error instanceof AwsError) || /Credential|Auth|Unauthorized|Expired/.test(error.code)) return undefined;
  return `EC2 does not answer there (${error.code})`;
}

export function checkAccount(manifests: Manifests, actual: string): void {
  const { account = actual } = manifests.desired.stack;
  if (account === actual) return;
  const cause = `It belongs in the account ${account}, and this is ${actual}.`;
  throw stackProblem(manifests, '/spec/account', cause, 'Use the credentials or the --profile of that account.');
}
