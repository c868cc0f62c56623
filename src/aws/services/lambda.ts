// Written by `npm run generate`, from the grants in src/model/iam.
export {
  LambdaClient as Client,
  AddPermissionCommand,
  GetPolicyCommand,
  RemovePermissionCommand,
} from '@aws-sdk/client-lambda';
