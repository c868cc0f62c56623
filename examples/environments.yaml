# One service in two environments. It needs nothing but an account. Run it with --env dev or --env prod.
apiVersion: trueup/v1
kind: Stack
metadata: { name: blog }
spec:
  region: us-east-1
  vpc: main
  tags: { environment: $(stack.environment) }
  values:
    release: "1"
    size: { min: 1, max: 2 }
    visitors: null # every environment has to say who may connect
  environments:
    dev:
      values: { visitors: [198.51.100.0/24] }
    prod:
      # Add "account", and prod can be applied nowhere else.
      values: { visitors: [0.0.0.0/0], size: { min: 2, max: 6 } }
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
metadata:
  name: public-$(each.zone)
  forEach:
    - { zone: a, cidr: 10.0.0.0/24 }
    - { zone: b, cidr: 10.0.1.0/24 }
spec: { cidr: $(each.cidr), zone: $(stack.region)$(each.zone), routeTable: public, tags: { tier: public } }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: web }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: bastion, environments: [dev] }
spec:
  ingress: [{ ports: 22, from: $(values.visitors) }]
---
apiVersion: trueup/v1
kind: LaunchTemplate
metadata: { name: web }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  securityGroups: [web]
  userData: |
    #!/bin/sh
    mkdir -p /srv/www
    echo "$(stack.name), release $(values.release), on $(hostname)" > /srv/www/index.html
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
metadata: { name: web }
spec:
  launchTemplate: web
  subnets: { tags: { tier: public } }
  size: $(values.size)
  targetGroups: [web]
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: web }
spec: { protocol: http, port: 8080 }
---
apiVersion: trueup/v1
kind: LoadBalancer
metadata: { name: web }
spec:
  type: application
  scheme: internet-facing
  subnets: { tags: { tier: public } }
  allowFrom: $(values.visitors)
  listeners: [{ port: 80, protocol: http, forward: web }]
