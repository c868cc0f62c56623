# Two machines change their type, and one with a fixed address is replaced. They leave their group one after the other.
apiVersion: trueup/v1
kind: Stack
metadata: { name: shop }
spec: { region: us-east-1, vpc: main }
---
apiVersion: trueup/v1
kind: Vpc
metadata: { name: main }
spec: { cidr: 10.0.0.0/16 }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: a }
spec: { cidr: 10.0.0.0/24, zone: us-east-1a }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: web }
spec: { ingress: [] }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: web-a }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.small
  subnet: a
  securityGroups: [web]
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: web-b }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: a
  securityGroups: [web]
  privateIp: 10.0.0.50
  userData: '#!/bin/sh -eu'
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: web-c }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.small
  subnet: a
  securityGroups: [web]
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: admin }
spec: { protocol: tcp, port: 9090, targets: [web-c] }
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: web }
spec: { protocol: tcp, port: 8080, targets: [web-a, web-b, web-c] }
---
apiVersion: trueup/v1
kind: LoadBalancer
metadata: { name: web }
spec:
  type: network
  subnets: [a]
  allowFrom: [10.0.0.0/16]
  listeners:
    - { port: 80, forward: web }
    - { port: 81, forward: admin }
