/** Spot requests. Only a persistent one has a row: a one-time request is over once its instance has started. */
import type * as Ec2 from '@aws-sdk/client-ec2';
import { type Actions, action } from '../action.js';
import type { Cloud } from '../cloud.js';
import { lookup, toPairs } from '../data.js';
import { refusalOf, unsupported } from '../errors.js';
import { SECONDS } from '../timings.js';
import { isShutDown, terminate } from './instance-lifecycle.js';
import { launch } from './launch.js';
import { LISTING, pageOf } from './listing.js';
import { all, find } from './resources.js';
import type { Instance, SpotRequest } from './state.js';

const instanceOf = (cloud: Cloud, { instanceId }: SpotRequest) => lookup(cloud.state.instances, instanceId);

/** A persistent request whose instance is gone launches another, which gets none of the first one's tags. */
export function reopenSpotRequest(cloud: Cloud, id: string): void {
  const request = lookup(cloud.state.spotRequests, id);
  if (!request || request.isCancelled) return;
  refusalOf(() => {
    request.instanceId = launch(cloud, request.specification, undefined, id).id;
    request.isInterrupted = undefined;
  });
}

function statusOf(request: SpotRequest, instance: Instance | undefined): [Ec2.SpotInstanceState, string] {
  const isGone = !instance || isShutDown(instance);
  if (request.isCancelled)
    return ['cancelled', isGone ? 'instance-terminated-by-user' : 'request-canceled-and-instance-running'];
  if (isGone) return ['open', 'pending-evaluation'];
  if (request.isInterrupted) return ['disabled', 'instance-stopped-no-capacity'];
  return instance.state.startsWith('stop') ? ['disabled', 'instance-stopped-by-user'] : ['active', 'fulfilled'];
}

function render(cloud: Cloud, id: string): Ec2.SpotInstanceRequest[] {
  const request = lookup(cloud.state.spotRequests, id);
  if (!request) {
    return all(cloud, 'instances')
      .filter(({ spotRequestId }) => spotRequestId === id)
      .map((instance) => ({
        SpotInstanceRequestId: id,
        Type: 'one-time',
        State: isShutDown(instance) ? 'closed' : 'active',
        InstanceId: instance.id,
      }));
  }
  const [State, Code] = statusOf(request, instanceOf(cloud, request));
  const found = { State, Status: { Code }, InstanceId: request.instanceId, Tags: toPairs(request.tags) };
  return cloud.sees(id) ? [{ SpotInstanceRequestId: id, Type: 'persistent', ...found }] : [];
}

export const spotRequestActions = {
  DescribeSpotInstanceRequests: action(LISTING, (cloud, input) => {
    const [filter, ...others] = input.Filters ?? [];
    if (filter?.Name !== 'spot-instance-request-id' || others.length > 0) unsupported('other filters than on ids');
    const found = (filter.Values ?? []).flatMap((id) => render(cloud, id));
    const page = pageOf(cloud, found, ({ SpotInstanceRequestId = '' }) => SpotInstanceRequestId, input);
    return { SpotInstanceRequests: page.items, NextToken: page.token };
  }),

  /** A running instance runs on, and a stopped one is terminated. */
  CancelSpotInstanceRequests: action(['SpotInstanceRequestIds!'], (cloud, { SpotInstanceRequestIds }) => {
    const requests = SpotInstanceRequestIds.map((id) => find(cloud, 'spotRequests', id));
    for (const request of requests.filter(({ isCancelled }) => !isCancelled)) {
      request.isCancelled = true;
      const instance = instanceOf(cloud, request);
      if (instance?.state.startsWith('stop')) terminate(cloud, instance);
      if (!instance || instance.state === 'terminated')
        cloud.schedule('spotRequestForgotten', request.id, SECONDS.listedAfterDeletion);
    }
    return {
      CancelledSpotInstanceRequests: requests.map(({ id }) => ({ SpotInstanceRequestId: id, State: 'cancelled' })),
    };
  }),
} satisfies Actions<Ec2.EC2>;
