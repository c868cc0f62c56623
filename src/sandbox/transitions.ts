import { reviewCertificates } from './acm/lifecycle.js';
import { reconcile } from './autoscaling/reconcile.js';
import { runScheduledActions } from './autoscaling/scheduled-actions.js';
import type { Cloud } from './cloud.js';
import { evaluateAlarms } from './cloudwatch/evaluation.js';
import { lookup } from './data.js';
import { settleBlock } from './ec2/block-associations.js';
import { settleEndpoint } from './ec2/endpoints.js';
import { settleInstance } from './ec2/instance-lifecycle.js';
import { removeInterface } from './ec2/interface-lifecycle.js';
import { settleNatGateway } from './ec2/nat-gateways.js';
import { settlePrefixList } from './ec2/prefix-lists.js';
import { reopenSpotRequest } from './ec2/spot-requests.js';
import { advanceVolumeModification, settleVolume, settleVolumeAttachment } from './ec2/volume-lifecycle.js';
import { activateBalancer } from './elbv2/load-balancers.js';
import { dropDrained } from './health.js';
import { runHealthChecks } from './health-rounds.js';
import type { TransitionKind } from './state.js';

export const TRANSITIONS: Record<TransitionKind, (cloud: Cloud, id: string) => unknown> = {
  reveal: ({ state }, id) => delete state.lagging[id],
  instanceSettles: settleInstance,
  instanceForgotten: ({ state }, id) => delete state.instances[id],
  spotRequestReopens: reopenSpotRequest,
  spotRequestForgotten: ({ state }, id) => delete state.spotRequests[id],
  volumeSettles: settleVolume,
  volumeAttachmentSettles: settleVolumeAttachment,
  volumeModificationAdvances: advanceVolumeModification,
  interfaceReleased: removeInterface,
  natGatewaySettles: settleNatGateway,
  natGatewayForgotten: ({ state }, id) => delete state.natGateways[id],
  blockSettles: settleBlock,
  endpointSettles: settleEndpoint,
  prefixListSettles: settlePrefixList,
  prefixListForgotten: ({ state }, id) => delete state.prefixLists[id],
  loadBalancerActive: activateBalancer,
  // The round of checks that follows every transition does the work.
  healthChanges: () => {},
  targetsDrained: ({ now, state }, arn) => dropDrained(now, lookup(state.targetGroups, arn)?.targets),
  classicInstancesDrained: ({ now, state }, name) =>
    dropDrained(now, lookup(state.classicLoadBalancers, name)?.instances),
  // Resolvers work from the time of each change. This only shows the moment to whatever watches.
  dnsChangeInSync: () => {},
  groupReconciles: reconcile,
  scheduledActionsRun: runScheduledActions,
};

/** Moves time forward, and lets AWS do on the way whatever falls due. */
export function passTime(cloud: Cloud, until: number): void {
  const { state } = cloud;
  while (true) {
    const due = state.transitions[0];
    const time = Math.min(due?.at ?? until, until);
    if (time > state.now && cloud.changed) {
      // The checks may schedule something earlier.
      runHealthChecks(cloud);
      continue;
    }
    evaluateAlarms(state, time);
    reviewCertificates(cloud);
    const hasMoved = time > state.now;
    state.now = Math.max(state.now, time);
    if (hasMoved) reviewCertificates(cloud);
    if (!due || due.at > until) return;
    state.transitions.shift();
    TRANSITIONS[due.kind](cloud, due.id);
    cloud.changed = true;
  }
}
