import type { Cloud } from './cloud.js';
import { addImage } from './ec2/images.js';
import { firstZones } from './route53/zones.js';
import { setParameter } from './ssm.js';
import type { SandboxState } from './state.js';

/** A Monday, 12:00 UTC. Fixed, so that runs repeat. */
const START = Date.UTC(2026, 0, 5, 12);
const DAY = 86_400_000;

export function emptyState(account = '123456789012', region = 'us-east-1'): SandboxState {
  return {
    account,
    region,
    now: START,
    idCounter: 0,
    transitions: [],
    lagging: {},
    clientTokens: {},
    hooks: {
      ailingTargets: [],
      requestRates: [],
      requestFaults: [],
      certificates: {},
      instanceProfiles: {},
      deniedActions: [],
      mountedVolumes: [],
      missingBuckets: [],
      bucketEncryption: {},
      disabledKeys: [],
      verifiedAt: 0,
      accountPlan: 'paid',
      dyingInstances: 'whole',
      missingKeyPairs: [],
      missingPlacementGroups: [],
      missingFunctions: [],
      missingPolicies: [],
      routeQuota: 500,
      withdrawnServices: [],
      withdrawnTypes: [],
      metrics: {},
    },
    vpcs: {},
    subnets: {},
    networkAcls: {},
    dhcpOptions: {},
    prefixLists: {},
    internetGateways: {},
    egressOnlyGateways: {},
    flowLogs: {},
    routeTables: {},
    securityGroups: {},
    securityGroupRules: {},
    networkInterfaces: {},
    addresses: {},
    natGateways: {},
    vpcEndpoints: {},
    volumes: {},
    snapshots: {},
    images: {},
    instances: {},
    spotRequests: {},
    capacityReservations: {},
    launchTemplates: {},
    loadBalancers: {},
    targetGroups: {},
    targetGroupArns: {},
    classicLoadBalancers: {},
    routings: {},
    services: {},
    autoScalingGroups: {},
    launchConfigurations: {},
    hostedZones: firstZones(),
    certificates: {},
    roles: {},
    instanceProfiles: {},
    parameters: {},
    functionPolicies: {},
    objects: {},
    alarms: {},
  };
}

export function addPublicImages(cloud: Cloud): void {
  addImage(cloud, { id: 'ami-12c6146b', name: 'amzn-ami-hvm-2017.09.1.20171103-x86_64-gp2' }, Date.UTC(2017, 10, 3));
  for (const architecture of ['x86_64', 'arm64'] as const) {
    for (const edition of ['al2023-ami', 'al2023-ami-minimal']) {
      const name = `${edition}-2023.9.20251208.0-kernel-6.1-${architecture}`;
      const id = addImage(cloud, { name, architecture }, START - 28 * DAY);
      for (const kernel of ['default', '6.1']) {
        setParameter(cloud, `/aws/service/ami-amazon-linux-latest/${edition}-kernel-${kernel}-${architecture}`, id);
      }
    }
  }
}
