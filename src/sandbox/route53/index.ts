import { recordActions } from './records.js';
import { zoneActions } from './zones.js';

export const route53Actions = { ...zoneActions, ...recordActions };
