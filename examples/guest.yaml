# A second team's service on the load balancer of web-platform.yaml, from a stack of its own.
# Needs: that stack, and a hosted zone for example.com.
apiVersion: trueup/v1
kind: Stack
metadata: { name: blog }
spec:
  region: us-east-1
  vpc: { tags: { env: prod } }
---
apiVersion: trueup/v1
kind: SecurityGroup
metadata: { name: blog }
---
apiVersion: trueup/v1
kind: LaunchTemplate
metadata: { name: blog }
spec:
  image: { ssm: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64 }
  type: t3.micro
  securityGroups: [blog]
  userData: |
    #!/bin/sh
    mkdir -p /srv/www
    echo blog > /srv/www/index.html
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
metadata: { name: blog }
spec:
  launchTemplate: blog
  subnets: { tags: { tier: private } }
  size: 2
  targetGroups: [blog]
---
apiVersion: trueup/v1
kind: TargetGroup
metadata: { name: blog }
spec: { protocol: http, port: 8080, healthCheck: { interval: 10 } }
---
apiVersion: trueup/v1
kind: ListenerRules
metadata: { name: blog }
spec:
  loadBalancer: { tags: { "trueup:stack": storefront } }
  port: 443
  dns: [blog.example.com]
  certificates: auto
  rules:
    - { hosts: [blog.example.com], paths: [/drafts/*], respond: { status: 404 } }
    - { hosts: [blog.example.com], forward: blog }
