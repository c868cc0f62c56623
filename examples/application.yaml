# An application load balancer with rules and a canary. It needs nothing but an account.
apiVersion: trueup/v1
kind: Stack
metadata: { name: store }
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
  tags: { role: store-web }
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
    systemctl enable --now web@8080 web@8081
---
apiVersion: trueup/v1
kind: Instance
metadata: { name: web-b }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  subnet: public-b
  securityGroups: [web]
  tags: { role: store-web }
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
    systemctl enable --now web@8080 web@8081
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: stable }
spec:
  protocol: http
  port: 8080
  targets: { tags: { role: store-web } }
  healthCheck: { path: /, interval: 10 }
  deregistrationDelay: 30
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: canary }
spec:
  protocol: http
  port: 8081
  targets: { tags: { role: store-web } }
  healthCheck: { path: /, interval: 10 }
  deregistrationDelay: 30
---
apiVersion: trueup/v1
kind: LoadBalancer
metadata: { name: web }
spec:
  type: application
  scheme: internet-facing
  subnets: { tags: { tier: public } }
  allowFrom: [0.0.0.0/0]
  idleTimeout: 120
  listeners:
    # For HTTPS, give port 443, "protocol: https" and "certificates: [ARN]".
    - port: 80
      protocol: http
      rules:
        - { name: no-admin, paths: [/admin/*], respond: { status: 404 } }
        - { name: old-docs, paths: [/manual/*], redirect: { path: /, status: 302 } }
        - { name: testers, headers: { X-Canary: ["yes"] }, forward: canary }
      # Raise the canary's weight to 1, and then move the weights as it proves itself.
      forward:
        - { targetGroup: stable, weight: 99 }
        - { targetGroup: canary, weight: 0 }
    - { port: 8081, protocol: http, forward: canary, allowFrom: [198.51.100.0/24] }
