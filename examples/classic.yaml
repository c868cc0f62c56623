# A Classic load balancer in front of two machines. It needs nothing but an account.
apiVersion: trueup/v1
kind: Stack
metadata: { name: legacy }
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
  tags: { role: legacy-web }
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
kind: Instance
metadata: { name: web-b }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: public-b
  securityGroups: [web]
  tags: { role: legacy-web }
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
kind: ClassicLoadBalancer
metadata: { name: web }
spec:
  scheme: internet-facing
  subnets: { tags: { tier: public } }
  allowFrom: [0.0.0.0/0]
  listeners:
    # For HTTPS, give port 443, "protocol: https" and "certificate: ARN".
    - { port: 80, protocol: http, instancePort: 8080 }
  instances: { tags: { role: legacy-web } }
  healthCheck: { path: /, interval: 10, healthyThreshold: 2 }
  crossZone: true
  connectionDraining: 30
