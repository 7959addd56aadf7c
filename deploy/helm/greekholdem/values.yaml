# Only `image.registry`, `auth` and `publicTls` have no default. The chart makes no secret itself,
# so that none passes through Helm's release records.

image:
  # Images are <registry>/greekholdem-<service>:<tag>.
  registry: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

auth:
  issuer: ""
  audience: greekholdem
  # One of these two: the provider's key set, or its public key in PEM form.
  jwksUrl: ""
  publicKey: ""
  # Which value of which claim grants which role, such as {groups: {customers: player}}.
  roles: {}
  # The claims that hold the audience and the caller's id, if they are not aud and sub.
  audienceClaim: ""
  idClaim: ""
  # More issuers. Each has issuer, audience, jwksUrl or publicKey, roles and idPrefix, and may have
  # audienceClaim and idClaim. Another operator's has its name as `operator`, in place of idPrefix.
  extraIssuers: []

# One of these two. Between the services, mutual TLS is always on.
publicTls:
  # A TLS secret for the names by which clients call the table, wallet and dealer services.
  secret: ""
  # A mesh encrypts, so the public ports are plain.
  byMesh: false

# The pages, the console and the WebSocket gateway.
web:
  # The origin at which browsers reach them, such as https://poker.example.com. Empty to run none.
  url: ""
  # A TLS secret for that name, unless publicTls.secret covers it.
  tlsSecret: ""
  # It expects the name <release>-table on publicTls.secret. If that is not among its names, give
  # one that is; and if its authority is private, a secret with the key ca.crt.
  apiServerName: ""
  apiCaSecret: ""
  # Where the console gets its charts and alerts.
  prometheusUrl: ""
  # Your own pages' origins, which may use the gateway.
  allowedOrigins: []
  # A secret whose key `token` is a gateway's token, so that visitors may watch without signing in.
  spectatorSecret: ""

monitoring:
  # Grafana's sidecar finds the dashboards' ConfigMap by these. Null to make none.
  dashboardLabels: {grafana_dashboard: "1"}
  # A PodMonitor and the alerts, for the Prometheus Operator, with the labels that it selects by.
  operator:
    enabled: false
    labels: {}

# Traces of hands, buy-ins and cash-outs. Any other OTEL_* variable goes in `env` or `secretEnv`.
tracing:
  # An OTLP receiver, such as http://collector.monitoring:4318. Empty to trace nothing.
  endpoint: ""
  # Or grpc, whose usual port is 4317.
  protocol: http/protobuf
  # The share of them that is traced, from 0 to 1.
  sampleRatio: 0.01

secrets:
  # With the keys dealer, table, wallet (PostgreSQL URLs) and redis. If it also has table-replica
  # or wallet-replica, that service's reports and histories use the standby at that URL.
  urls: greekholdem-urls
  # The folder that `greekholdem keys init` makes.
  dealerKeys: greekholdem-dealer-keys
  # With the key operators.toml, for operators' own wallets and webhooks. Empty for none.
  operators: ""
  # Followed by each service's name. With the keys tls.crt, tls.key and ca.crt.
  internalTlsPrefix: greekholdem-tls-

networkPolicy:
  enabled: true
  # Who may reach the public ports, and who the metrics: lists of NetworkPolicy peers.
  # An empty list admits nobody.
  clients:
    - podSelector: {}
  monitoring:
    - podSelector: {}
  # Where pods may connect besides each other. Add `to` to narrow each rule.
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 5432}]
    - ports: [{port: 6379}, {port: 26379}]  # Redis, and its sentinels
    - ports: [{port: 443}]
  # Where they may also connect once tracing.endpoint is set.
  tracing:
    - ports: [{port: 4317}, {port: 4318}]
  # Where the web service alone may also connect.
  prometheus:
    - ports: [{port: 9090}]
  # What a mesh's proxies need besides. The defaults are Istio's and Linkerd's.
  mesh:
    # As publicTls.byMesh, unless it is true or false.
    enabled: auto
    controlPlanes:
      - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: istio-system}}}]
        ports: [{port: 15012}]
      - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: linkerd}}}]
        ports: [{port: 8080}, {port: 8086}, {port: 8090}]
    # Open to `monitoring`.
    metricsPorts: [{port: 15020}, {port: 15090}, {port: 4191}]
    # Istio's ambient mode gives kubelet's probes this address.
    probes: [{ipBlock: {cidr: 169.254.7.127/32}}]
    # Istio's ambient mode needs [{port: 15008}], and Linkerd [{port: 4143}]. A tunnel leads to every
    # port of a pod, and is open to `clients` and `monitoring`: narrow that in the mesh's own policy.
    tunnelPorts: []

# Any of these may be set again under a service.
defaults:
  # In place of image.tag, to hold one service back during an upgrade.
  imageTag: ""
  # Used only with autoscaling off.
  replicas: 2
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 4
    cpuPercent: 60
  # A process uses one core at most. It has no CPU limit, because a throttled node loses its lease.
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 1Gi}
  service:
    type: ClusterIP
    annotations: {}
    # If empty: https; or with publicTls.byMesh, kubernetes.io/h2c, and http for the web service.
    appProtocol: ""
  # Any variable, such as {GREEKHOLDEM_LOG_LEVEL: debug}. A list or a map is passed as JSON.
  env: {}
  # Variables from secrets, such as {GREEKHOLDEM_REDIS_URL: {name: a-secret, key: url}}.
  secretEnv: {}
  # Variables that `env` or `secretEnv` must give, or the chart does not render.
  requiredEnv: []
  # Volumes, each mounted at /run/greekholdem/mounts/<name>, such as {ca: {configMap: {name: ca}}}.
  mounts: {}
  # Node labels over which a service's pods are spread.
  spreadBy: [kubernetes.io/hostname]
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

services:
  table:
    # Where clients reach one pod and no other, so that they can go straight to a table's owner.
    # A client that cannot reach it is served by relay. Empty to have every client served so.
    advertisePublic: $(POD_IP):7000
    # How long a stopping pod waits for hands to end, so that its tables move between hands.
    drainSeconds: 120
    autoscaling:
      maxReplicas: 8
      # A node's batches grow with its load, so its CPU is high long before it is full. Seats are
      # the better measure. They need an adapter that serves greekholdem_seated_players as a pod metric.
      bySeats:
        # If the cluster has the custom metrics API, unless it is true or false.
        enabled: auto
        seatsPerPod: 5000
        # In place of the cpuPercent above: for players who are much faster than people.
        cpuPercent: 90
    resources:
      requests: {cpu: "1", memory: 512Mi}
      limits: {memory: 2Gi}
  wallet: {}
  dealer: {}
  settlement: {}
  web: {}
