// Written by `npm run generate`, from the grants in src/model/iam.
export {
  Route53Client as Client,
  ChangeResourceRecordSetsCommand,
  GetChangeCommand,
  ListHostedZonesByVPCCommand,
  ListResourceRecordSetsCommand,
  paginateListHostedZones,
} from '@aws-sdk/client-route-53';
