# A database whose disk and address outlive its machine. New user data replaces the machine, and both move over.
apiVersion: trueup/v1
kind: Stack
metadata: { name: ledger }
spec: { region: us-east-1, vpc: main }
---
apiVersion: trueup/v1
kind: Vpc
metadata: { name: main }
spec: { cidr: 10.1.0.0/16 }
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
spec: { cidr: 10.1.0.0/24, zone: us-east-1a, routeTable: public }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: db }
spec:
  ingress:
    - { ports: 5432, from: [203.0.113.0/24], description: The office }
---
apiVersion: trueup/v1
kind: ElasticIp
metadata: { name: db }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: db }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: public-a
  securityGroups: [db]
  elasticIp: db
  disks:
    - { device: root, size: 20 }
  userData: |
    #!/bin/sh
    until [ -b /dev/sdf ]; do sleep 2; done
    blkid /dev/sdf || mkfs.xfs /dev/sdf
    mkdir -p /var/lib/pgsql
    echo '/dev/sdf /var/lib/pgsql xfs defaults,nofail' >> /etc/fstab
    mount -a
---
apiVersion: trueup/v1
kind: Volume
metadata: { name: data }
spec:
  size: 100
  attachTo: { instance: db, device: /dev/sdf }
