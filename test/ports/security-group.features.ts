/**
 * What the complete example of terraform-aws-modules/terraform-aws-security-group sets, both in the edition that has a
 * list for each sort of peer and in the one that has a map of rules.
 */
export const FEATURES = [
  { feature: 'a fixed name', field: 'SecurityGroup.awsName' },
  { feature: 'a name made unique from a prefix', field: 'SecurityGroup.metadata.name' },
  { feature: 'a description', field: 'SecurityGroup.description' },
  { feature: 'a VPC that is looked up', field: 'SecurityGroup.vpc.tags' },
  { feature: 'tags', field: 'SecurityGroup.tags' },
  { feature: 'a group that is switched off in the definition', field: 'SecurityGroup.metadata.environments' },
  { feature: 'ranges that many rules share', field: 'Stack.values' },
  { feature: 'a single port', field: 'SecurityGroup.ingress.ports' },
  { feature: 'a range of ports', field: 'SecurityGroup.ingress.ports' },
  { feature: 'UDP', field: 'SecurityGroup.ingress.protocol' },
  { feature: 'a protocol by its number', field: 'SecurityGroup.ingress.protocol' },
  { feature: 'all protocols', field: 'SecurityGroup.ingress.protocol' },
  { feature: 'a description of a rule', field: 'SecurityGroup.ingress.description' },
  { feature: 'ingress from several IPv4 ranges', field: 'SecurityGroup.ingress.from' },
  { feature: 'ingress from an IPv6 range', field: 'SecurityGroup.ingress.from' },
  { feature: 'ingress from a group that is made with it', field: 'SecurityGroup.ingress.from' },
  { feature: 'ingress from a group that is looked up', field: 'SecurityGroup.ingress.from.tags' },
  { feature: 'ingress from itself', field: 'SecurityGroup.ingress.from' },
  { feature: 'ingress from a prefix list', field: 'PrefixList.entries' },
  { feature: 'egress to several IPv4 ranges', field: 'SecurityGroup.egress.to' },
  { feature: 'egress to an IPv6 range', field: 'SecurityGroup.egress.to' },
  { feature: 'egress to a group that is made with it', field: 'SecurityGroup.egress.to' },
  { feature: 'egress to a group that is looked up', field: 'SecurityGroup.egress.to.tags' },
  { feature: 'egress to itself', field: 'SecurityGroup.egress.to' },
  { feature: 'rules by the name of a service, such as PostgreSQL', left: 'A rule gives its ports.' },
  { feature: 'tags on a rule', left: 'They stay on a rule that has them, and no manifest gives them.' },
  { feature: 'a group that is shared with a second VPC', left: 'A group is in one VPC.' },
];
