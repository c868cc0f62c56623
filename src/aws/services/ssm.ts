// Written by `npm run generate`, from the grants in src/model/iam.
export {
  SSMClient as Client,
  GetParametersCommand,
} from '@aws-sdk/client-ssm';
