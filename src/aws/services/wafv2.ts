// Written by `npm run generate`, from the grants in src/model/iam.
export {
  WAFV2Client as Client,
  AssociateWebACLCommand,
  DisassociateWebACLCommand,
  GetWebACLForResourceCommand,
} from '@aws-sdk/client-wafv2';
