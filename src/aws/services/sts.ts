// Written by `npm run generate`, from the grants in src/model/iam.
export {
  STSClient as Client,
  GetCallerIdentityCommand,
} from '@aws-sdk/client-sts';
