# Kubernetes nodes in a network that someone else owns. Each node's pod range is routed to it, in their route table.
apiVersion: trueup/v1
kind: Stack
metadata: { name: cluster }
spec:
  region: us-east-1
  vpc: { tags: { env: prod } }
  tags: { kubernetes.io/cluster/main: owned }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: nodes }
spec:
  ingress:
    - { protocol: all, from: [nodes, 100.96.0.0/16] } # nodes and pods
    - { ports: 6443, from: [10.0.0.0/8], description: The API server }
---
# The API server's address, which outlives its machine.
apiVersion: trueup/v1
kind: NetworkInterface
metadata: { name: api }
spec:
  subnet: { tags: { Name: "*private-a" } }
  securityGroups: [nodes]
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: control }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.small
  networkInterfaces: [api]
---
apiVersion: trueup/v1
kind: Volume
metadata: { name: etcd }
spec: { size: 20, attachTo: control }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: node-a }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.small
  subnet: { tags: { Name: "*private-a" } }
  securityGroups: [nodes]
  imds: { hopLimit: 2 }
  disks:
    - { device: root, size: 80 }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: node-b }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.small
  subnet: { tags: { Name: "*private-b" } }
  securityGroups: [nodes]
  imds: { hopLimit: 2 }
  disks:
    - { device: root, size: 80 }
---
# The routes turn the nodes' source/destination checks off.
apiVersion: trueup/v1
kind: RouteSet
metadata: { name: pods }
spec:
  table: { tags: { tier: private } }
  within: 100.96.0.0/16
  routes:
    - { to: 100.96.0.0/24, via: { instance: control } }
    - { to: 100.96.1.0/24, via: { instance: node-a } }
    - { to: 100.96.2.0/24, via: { instance: node-b } }
