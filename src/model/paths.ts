export interface PathNode {
  /** An address, or else the text that describes it. */
  id: string;
  role: 'client' | 'name' | 'certificate' | 'balancer' | 'group' | 'target' | 'reply' | 'alarm';
  lines: string[];
}

export interface PathEdge {
  from: string;
  to: string;
  label: string;
}

/** The ways from clients to targets, and between machines, that a stack's manifests declare. */
export interface Paths {
  formatVersion: 1;
  stack: string;
  nodes: PathNode[];
  edges: PathEdge[];
}
