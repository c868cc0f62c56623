# An HTTPS service with a name, a certificate, a role and an alarm.
# Needs: a public hosted zone for the name. The sandbox has one for example.com.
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
metadata: { name: app }
---
apiVersion: trueup/v1
kind: Role
metadata: { name: app }
spec:
  managedPolicies: [AmazonSSMManagedInstanceCore]
  statements:
    - { actions: [s3:GetObject], resources: ["arn:aws:s3:::shop-assets/*"] }
---
apiVersion: trueup/v1
kind: LaunchTemplate
metadata: { name: app }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  role: app
  publicIp: true # to reach S3 and Systems Manager with no NAT gateway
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
spec:
  launchTemplate: app
  subnets: { tags: { tier: public } }
  size: 2
  targetGroups: [app]
  healthCheck: { type: elb, grace: 90 }
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: app }
spec:
  protocol: http
  port: 8080
  healthCheck: { path: /, interval: 10 }
  deregistrationDelay: 60
---
apiVersion: trueup/v1
kind: LoadBalancer
metadata: { name: front }
spec:
  type: application
  scheme: internet-facing
  subnets: { tags: { tier: public } }
  allowFrom: [0.0.0.0/0]
  dns: [shop.example.com]
  listeners:
    - { port: 80, redirect: { protocol: https, port: 443 } }
    - { port: 443, protocol: https, certificates: auto, forward: app }
---
apiVersion: trueup/v1
kind: Alarm
metadata: { name: unhealthy }
spec:
  of: TargetGroup/app
  metric: UnHealthyHostCount
  statistic: maximum
  above: 0
  # To be told, add "notify" with the ARN of an SNS topic.
