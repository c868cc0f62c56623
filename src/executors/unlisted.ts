/** Rules and routes have no tags to be found by, and are missing from reads at first like anything else. */
import type { Aws } from '../aws/aws.js';
import { listBy } from '../aws/filters.js';
import { listRouteTables, listSecurityGroupRules } from '../aws/listings.js';
import type { Action } from '../model/actions.js';
import { awsDestinationOf } from '../model/kinds/network/routes.js';
import { isCallTo, type Outputs } from './policy.js';

/** A call that succeeded, as it was sent. */
export interface Made {
  call: Action;
  input: object;
  outputs: Outputs;
}

async function lacksRoute(aws: Aws, made: Made[]): Promise<boolean> {
  const routes = made.flatMap((one) => (isCallTo(one, 'ec2:CreateRoute') ? [one.input] : []));
  const ids = routes.map(({ RouteTableId }) => RouteTableId);
  const tables = await listBy('route-table-id', ids, (filters) => listRouteTables(aws, filters));
  const shown = new Set(
    tables.flatMap(({ RouteTableId, Routes = [] }) =>
      Routes.map((route) => `${RouteTableId} ${awsDestinationOf(route)}`),
    ),
  );
  return routes.some((route) => !shown.has(`${route.RouteTableId} ${awsDestinationOf(route)}`));
}

async function lacksRule(aws: Aws, made: Made[]): Promise<boolean> {
  const rules = made.flatMap(({ call, outputs }) => (call.startsWith('ec2:Authorize') && outputs.id ? [outputs] : []));
  const groups = rules.flatMap(({ group }) => group ?? []);
  const found = await listBy('group-id', groups, (filters) => listSecurityGroupRules(aws, filters));
  const shown = new Set(found.map(({ SecurityGroupRuleId }) => SecurityGroupRuleId));
  return rules.some(({ id }) => id && !shown.has(id));
}

export const isAnyUnlisted = async (aws: Aws, made: Made[]): Promise<boolean> =>
  (await Promise.all([lacksRoute(aws, made), lacksRule(aws, made)])).includes(true);
