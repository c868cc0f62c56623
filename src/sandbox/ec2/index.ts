import { endpointServiceActions } from '../elbv2/associations.js';
import { addressActions } from './addresses.js';
import { blockActions } from './block-associations.js';
import { egressOnlyGatewayActions } from './egress-only-gateways.js';
import { serviceCatalogueActions } from './endpoint-services.js';
import { endpointActions } from './endpoints.js';
import { flowLogActions } from './flow-logs.js';
import { imageActions } from './images.js';
import { instanceSettingActions } from './instance-settings.js';
import { instanceTypeActions } from './instance-types.js';
import { instanceActions } from './instances.js';
import { interfaceActions } from './interfaces.js';
import { internetGatewayActions } from './internet-gateways.js';
import { keyPairActions } from './key-pairs.js';
import { launchOptionActions } from './launch-options.js';
import { launchTemplateActions } from './launch-templates.js';
import { natGatewayActions } from './nat-gateways.js';
import { aclActions } from './network-acls.js';
import { placementActions } from './placement.js';
import { prefixListActions } from './prefix-lists.js';
import { routeTableActions } from './route-tables.js';
import { routeActions } from './routes.js';
import { ruleActions } from './rules.js';
import { securityGroupActions } from './security-groups.js';
import { spotRequestActions } from './spot-requests.js';
import { subnetActions } from './subnets.js';
import { tagActions } from './tags.js';
import { volumeActions } from './volumes.js';
import { vpcActions } from './vpcs.js';

export const ec2Actions = {
  ...aclActions,
  ...addressActions,
  ...launchOptionActions,
  ...blockActions,
  ...egressOnlyGatewayActions,
  ...endpointServiceActions,
  ...endpointActions,
  ...flowLogActions,
  ...imageActions,
  ...instanceActions,
  ...instanceSettingActions,
  ...instanceTypeActions,
  ...interfaceActions,
  ...internetGatewayActions,
  ...keyPairActions,
  ...launchTemplateActions,
  ...natGatewayActions,
  ...placementActions,
  ...prefixListActions,
  ...routeActions,
  ...routeTableActions,
  ...ruleActions,
  ...securityGroupActions,
  ...spotRequestActions,
  ...serviceCatalogueActions,
  ...subnetActions,
  ...tagActions,
  ...volumeActions,
  ...vpcActions,
};
