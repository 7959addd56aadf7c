# The whole system on one machine. Run ./prepare first.
name: greekholdem

x-hardened: &hardened
  # The owner of secrets/, which nobody else can read.
  user: ${OWNER:?run ./prepare first}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s

x-service: &service
  <<: *hardened
  # Any more GREEKHOLDEM_* settings, and the OTEL_* ones for tracing, for every service.
  env_file: [{path: settings.env, required: false}]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  healthcheck:
    test: [CMD, greekholdem, health, "127.0.0.1:7002"]
    interval: 15s
    timeout: 10s
    start_period: 60s

x-common: &common
  GREEKHOLDEM_HEALTH_LISTEN: 127.0.0.1:7002
  GREEKHOLDEM_METRICS_LISTEN: 0.0.0.0:7003
  GREEKHOLDEM_JWT_ISSUER: ${JWT_ISSUER:?}
  GREEKHOLDEM_JWT_AUDIENCE: ${JWT_AUDIENCE:?}
  GREEKHOLDEM_JWT_ROLES: ${JWT_ROLES:?}
  GREEKHOLDEM_JWKS_URL: ${JWKS_URL:-}
  GREEKHOLDEM_JWT_PUBLIC_KEY_FILE: ${JWT_PUBLIC_KEY_FILE:-}

x-settings: &settings
  <<: *common
  GREEKHOLDEM_INTERNAL_TLS_DIR: /run/greekholdem/internal-tls
  GREEKHOLDEM_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0

x-public: &public
  GREEKHOLDEM_LISTEN: 0.0.0.0:7000
  GREEKHOLDEM_TLS_CERT_FILE: /run/greekholdem/public-tls/tls.crt
  GREEKHOLDEM_TLS_KEY_FILE: /run/greekholdem/public-tls/tls.key

x-listening: &listening
  <<: [*settings, *public]
  GREEKHOLDEM_INTERNAL_LISTEN: 0.0.0.0:7001

x-calling: &calling
  GREEKHOLDEM_DATABASE_URL: postgresql://tables:${TABLE_PASSWORD:?}@postgres:5432/tables
  GREEKHOLDEM_DEALER_ADDRESS: dealer:7001
  GREEKHOLDEM_WALLET_ADDRESS: wallet:7001

x-issuer: &issuer ./secrets/issuer:/run/greekholdem/issuer:ro
x-public-tls: &public-tls ./secrets/tls/public:/run/greekholdem/public-tls:ro

x-table: &table
  <<: *service
  build: {context: ../.., dockerfile: services/table/Dockerfile}
  command: [serve, table]
  stop_grace_period: 80s  # GREEKHOLDEM_DRAIN_S, and then time to stop
  volumes: [*issuer, *public-tls, "./secrets/tls/table:/run/greekholdem/internal-tls:ro"]
  networks:
    default:
      aliases: [table]

services:
  table-1:
    <<: *table
    environment:
      <<: [*listening, *calling]
      GREEKHOLDEM_ADVERTISE: table-1:7001
      GREEKHOLDEM_ADVERTISE_PUBLIC: table-1:7000
      GREEKHOLDEM_DRAIN_S: "60"
    ports: ["${PUBLISH_ON:-127.0.0.1}:${TABLE_1_PORT:-7000}:7000"]

  table-2:
    <<: *table
    environment:
      <<: [*listening, *calling]
      GREEKHOLDEM_ADVERTISE: table-2:7001
      GREEKHOLDEM_ADVERTISE_PUBLIC: table-2:7000
      GREEKHOLDEM_DRAIN_S: "60"
    ports: ["${PUBLISH_ON:-127.0.0.1}:${TABLE_2_PORT:-7001}:7000"]

  wallet:
    <<: *service
    build: {context: ../.., dockerfile: services/wallet/Dockerfile}
    command: [serve, wallet]
    environment:
      <<: *listening
      GREEKHOLDEM_DATABASE_URL: postgresql://wallet:${WALLET_PASSWORD:?}@postgres:5432/wallet
    volumes: [*issuer, *public-tls, "./secrets/tls/wallet:/run/greekholdem/internal-tls:ro"]
    ports: ["${PUBLISH_ON:-127.0.0.1}:7010:7000"]

  dealer:
    <<: *service
    build: {context: ../.., dockerfile: services/dealer/Dockerfile}
    command: [serve, dealer]
    environment:
      <<: *listening
      GREEKHOLDEM_DATABASE_URL: postgresql://dealer:${DEALER_PASSWORD:?}@postgres:5432/dealer
      GREEKHOLDEM_KEYS_DIR: /run/greekholdem/keys
    volumes:
      - *issuer
      - *public-tls
      - ./secrets/tls/dealer:/run/greekholdem/internal-tls:ro
      - ./secrets/dealer-keys:/run/greekholdem/keys:ro
    ports: ["${PUBLISH_ON:-127.0.0.1}:7020:7000"]

  settlement:
    <<: *service
    build: {context: ../.., dockerfile: services/table/settlement.Dockerfile}
    command: [serve, settlement]
    environment:
      <<: [*settings, *calling]
      GREEKHOLDEM_LISTEN: 127.0.0.1:7000
    volumes: [*issuer, "./secrets/tls/settlement:/run/greekholdem/internal-tls:ro"]

  web:
    <<: *service
    depends_on: []
    build: {context: ../.., dockerfile: services/web/Dockerfile}
    command: [serve, web]
    environment:
      <<: [*common, *public]
      GREEKHOLDEM_WEB_URL: ${WEB_URL:-https://localhost:8443}
      GREEKHOLDEM_TABLE_ADDRESS: table:7000
      GREEKHOLDEM_WALLET_ADDRESS: wallet:7000
      GREEKHOLDEM_DEALER_ADDRESS: dealer:7000
      GREEKHOLDEM_API_CA_FILE: /run/greekholdem/public-tls/ca.crt
      GREEKHOLDEM_PROMETHEUS_URL: http://prometheus:9090
    volumes: [*issuer, *public-tls]
    ports: ["${PUBLISH_ON:-127.0.0.1}:8443:7000"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      DEALER_PASSWORD: ${DEALER_PASSWORD:?}
      TABLE_PASSWORD: ${TABLE_PASSWORD:?}
      WALLET_PASSWORD: ${WALLET_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql
      - ../postgres/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # By TCP, which is still closed while the first start makes the databases. Without a
      # user it would come as root, and the server would log a failed connection each time.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60

  redis:
    <<: *hardened
    image: redis:8
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    environment:
      WEB_URL: ${WEB_URL:-https://localhost:8443}
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    volumes:
      - ../alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
  prometheus:
  alertmanager:
  grafana:
