/** The kinds whose subjects each file of this folder holds. */
export const FAMILIES = {
  addresses: ['ElasticIp', 'PrefixList'],
  networks: ['Vpc', 'InternetGateway', 'RouteTable', 'RouteSet', 'Subnet', 'NatGateway'],
  'network-parts': ['EgressOnlyGateway', 'NetworkAcl', 'VpcEndpoint', 'FlowLog'],
  rules: ['SecurityGroup', 'SecurityGroupRules'],
  machines: ['Instance', 'Volume', 'NetworkInterface'],
  balancers: ['TargetGroup', 'LoadBalancer', 'ClassicLoadBalancer'],
  guests: ['ListenerRules'],
  roles: ['Role'],
  certificates: ['Certificate'],
  dns: ['DnsRecord'],
  pools: ['LaunchTemplate', 'AutoScalingGroup'],
  monitoring: ['Alarm'],
};
