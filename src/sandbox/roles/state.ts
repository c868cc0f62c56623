import type { Table, Tags } from '../data.js';

export interface Entity {
  id: string;
  arn: string;
  name: string;
  path: string;
  tags: Tags;
  createdAt: number;
}

export interface Role extends Entity {
  /** Documents are kept as JSON text. */
  trust: string;
  inlinePolicies: Table<string>;
  /** ARNs. */
  managedPolicies: string[];
  boundary?: string;
  description?: string;
  sessionSeconds: number;
}

export interface InstanceProfile extends Entity {
  /** The name of its one role. */
  role?: string;
}

/** Both tables are by name in lower case, since IAM's names ignore case and path. */
export interface RoleState {
  roles: Table<Role>;
  instanceProfiles: Table<InstanceProfile>;
}
