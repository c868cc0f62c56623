# One more node pool for a kOps cluster: like the pool "nodes", but larger, mostly spot, and off at night.
# Needs: the cluster prod.example.com with its group nodes.prod.example.com, and its state store. Its machines are
# outside AWS's free tier.
apiVersion: trueup/v1
kind: Stack
metadata: { name: batch-pool }
spec:
  region: us-east-1
  vpc: { tags: { KubernetesCluster: prod.example.com } }
---
apiVersion: trueup/v1
kind: LaunchTemplate
metadata: { name: batch }
spec:
  copyFrom: { autoScalingGroup: nodes.prod.example.com }
  type: m5.2xlarge
---
apiVersion: trueup/v1
kind: AutoScalingGroup
metadata: { name: batch }
spec:
  launchTemplate: batch
  subnets: { tags: { KubernetesCluster: prod.example.com, SubnetType: Private } }
  size: { min: 1, max: 6 }
  mix: { types: [m5.2xlarge, m5a.2xlarge], onDemandBase: 1, spotPercent: 100 }
  # An instance refresh does not drain Kubernetes nodes.
  rollout: false
  turndown: { down: "0 20 * * 1-5", up: "0 7 * * 1-5", timeZone: Europe/Berlin }
  kops: { stateStore: "s3://example-kops-state", cluster: prod.example.com }
