# A public load balancer, a pool and a database in private subnets, and the access that has to hold between them.
apiVersion: trueup/v1
kind: Stack
metadata: { name: market }
spec: { region: us-east-1, vpc: main }
---
apiVersion: trueup/v1
kind: Vpc
metadata: { name: main }
spec: { cidr: 10.3.0.0/16 }
---
apiVersion: trueup/v1
kind: InternetGateway
metadata: { name: main }
---
apiVersion: trueup/v1
kind: RouteTable
metadata: { name: public }
spec:
  routes: [{ to: 0.0.0.0/0, via: { internetGateway: main } }]
---
apiVersion: trueup/v1
kind: RouteTable
metadata: { name: private }
spec:
  routes: [{ to: 0.0.0.0/0, via: { natGateway: main } }]
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: public-a }
spec: { cidr: 10.3.0.0/24, zone: us-east-1a, routeTable: public }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: public-b }
spec: { cidr: 10.3.1.0/24, zone: us-east-1b, routeTable: public }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: private-a }
spec: { cidr: 10.3.2.0/24, zone: us-east-1a, routeTable: private }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: private-b }
spec: { cidr: 10.3.3.0/24, zone: us-east-1b, routeTable: private }
---
apiVersion: trueup/v1
kind: NatGateway
metadata: { name: main }
spec: { subnet: public-a }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: app }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: db }
spec:
  ingress:
    - { ports: 5432, from: app }
---
apiVersion: trueup/v1
kind: LaunchTemplate
metadata: { name: app }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  securityGroups: [app]
  userData: |
    #!/bin/sh
    mkdir -p /srv/www
    hostname > /srv/www/index.html
    cat > /etc/systemd/system/web@.service <<EOF
    [Service]
    ExecStart=/usr/bin/python3 -m http.server %i --directory /srv/www
    DynamicUser=yes
    [Install]
    WantedBy=multi-user.target
    EOF
    systemctl enable --now web@8080
---
apiVersion: trueup/v1
kind: AutoScalingGroup
metadata: { name: app }
spec: { launchTemplate: app, subnets: [private-a, private-b], size: 2, targetGroups: [app] }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: db }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: private-a
  securityGroups: [db]
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: app }
spec: { protocol: http, port: 8080 }
---
apiVersion: trueup/v1
kind: LoadBalancer
metadata: { name: front }
spec:
  type: application
  scheme: internet-facing
  subnets: [public-a, public-b]
  allowFrom: [0.0.0.0/0]
  listeners: [{ port: 80, forward: app }]
---
apiVersion: trueup/v1
kind: Access
metadata: { name: database }
spec:
  must: [{ from: AutoScalingGroup/app, to: SecurityGroup/db, ports: 5432 }]
  never: [{ from: internet, to: SecurityGroup/db }]
