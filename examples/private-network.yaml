# A worker with no public address, which reaches the internet through a NAT gateway at a fixed address.
apiVersion: trueup/v1
kind: Stack
metadata: { name: backoffice }
spec: { region: us-east-1, vpc: main }
---
apiVersion: trueup/v1
kind: Vpc
metadata: { name: main }
spec: { cidr: 10.2.0.0/16 }
---
apiVersion: trueup/v1
kind: InternetGateway
metadata: { name: main }
---
apiVersion: trueup/v1
kind: RouteTable
metadata: { name: public }
spec:
  routes:
    - { to: 0.0.0.0/0, via: { internetGateway: main } }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: public-a }
spec: { cidr: 10.2.0.0/24, zone: us-east-1a, routeTable: public }
---
apiVersion: trueup/v1
kind: ElasticIp
metadata: { name: egress }
spec:
  tags: { purpose: allow-listed by partners }
---
apiVersion: trueup/v1
kind: NatGateway
metadata: { name: main }
spec: { subnet: public-a, elasticIp: egress }
---
apiVersion: trueup/v1
kind: RouteTable
metadata: { name: private }
spec:
  routes:
    - { to: 0.0.0.0/0, via: { natGateway: main } }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: private-a }
spec: { cidr: 10.2.16.0/20, zone: us-east-1a, routeTable: private }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: worker }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: worker }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: private-a
  securityGroups: [worker]
