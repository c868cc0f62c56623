// Written by `npm run generate`, from the grants in src/model/iam.
export {
  SSMClient as Client,
  GetParametersCommand,
  paginateDescribeParameters,
} from '@aws-sdk/client-ssm';
