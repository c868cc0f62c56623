# A network, two machines and a public network load balancer. The security groups between them are derived.
# The machines answer on 8080 and 9090, so that the target group's port can be moved.
apiVersion: trueup/v1
kind: Stack
metadata: { name: shop }
spec:
  region: us-east-1
  vpc: main
  tags: { team: payments }
---
apiVersion: trueup/v1
kind: Vpc
metadata: { name: main }
spec: { cidr: 10.0.0.0/16 }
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
spec: { cidr: 10.0.0.0/24, zone: us-east-1a, routeTable: public, tags: { tier: public } }
---
apiVersion: trueup/v1
kind: Subnet
metadata: { name: public-b }
spec: { cidr: 10.0.1.0/24, zone: us-east-1b, routeTable: public, tags: { tier: public } }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: web }
spec:
  ingress:
    - { ports: 22, from: [10.0.0.0/16], description: SSH from inside }
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: web-a }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: public-a
  securityGroups: [web]
  tags: { role: shop-web }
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
    systemctl enable --now web@8080 web@9090
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: web-b }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: public-b
  securityGroups: [web]
  tags: { role: shop-web }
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
    systemctl enable --now web@8080 web@9090
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: web }
spec:
  protocol: tcp
  port: 9090
  targets: { tags: { role: shop-web } }
  healthCheck: { protocol: http, path: /, interval: 10 }
  deregistrationDelay: 30
---
apiVersion: trueup/v1
kind: LoadBalancer
metadata: { name: web }
spec:
  type: network
  scheme: internet-facing
  subnets: { tags: { tier: public } }
  allowFrom: [0.0.0.0/0]
  crossZone: true
  listeners:
    - { port: 80, protocol: tcp, forward: web }
