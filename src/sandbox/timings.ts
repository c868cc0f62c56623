export const MINUTE = 60_000;

/** How many virtual seconds AWS takes over each thing. */
export const SECONDS = {
  instanceStart: 20,
  instanceStop: 20,
  instanceTermination: 30,
  listedAfterDeletion: 3600,
  volumeChange: 5,
  volumeModifying: 10,
  volumeOptimizing: 600,
  natGatewayChange: 60,
  prefixListChange: 5,
  blockChange: 2,
  endpointChange: 60,
  gatewayEndpointChange: 5,
  loadBalancerProvisioning: 90,
  interfaceLingering: 60,
  /** Until every node of a load balancer has heard of a change to a listener, a rule or a registration. */
  nodesFollow: 60,
  networkNodesFollow: 180,
  /** From `healthy` until every node of a network load balancer sends to the target. */
  networkTargetJoins: 30,
  /** Until every name server of Route 53 has a change. */
  dnsSync: 60,
  aliasCached: 60,
  missingNameCached: 900,
  /** Until EC2 and Auto Scaling take a new instance profile, or one that has just got its role. */
  profileReachesEc2: 10,
  /** Until load balancing knows of a new permission to invoke a function. */
  permissionReachesBalancing: 10,
  /** From the end of a minute until CloudWatch has all of its requests. */
  metricsComplete: 120,
  metricsKept: 15 * 86_400,
  validationRecordsAppear: 20,
  /** From when every name server has a certificate's validation records. */
  certificateIssue: 60,
  validationPatience: 72 * 3600,
  certificateValid: 198 * 86_400,
  renewalAhead: 45 * 86_400,
  /** After its last listener has let go. */
  certificateStaysInUse: 30,
  certificateListedAfterDeletion: 10,
  groupReconciliation: 5,
  launchRetry: 60,
  refreshPatience: 3600,
} as const;
