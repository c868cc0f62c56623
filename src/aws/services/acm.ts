// Written by `npm run generate`, from the grants in src/model/iam.
export {
  ACMClient as Client,
  AddTagsToCertificateCommand,
  DeleteCertificateCommand,
  DescribeCertificateCommand,
  ListTagsForCertificateCommand,
  RemoveTagsFromCertificateCommand,
  RequestCertificateCommand,
  paginateListCertificates,
} from '@aws-sdk/client-acm';
