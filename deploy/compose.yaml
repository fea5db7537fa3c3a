# One machine: run ./make-env once, then `docker compose up --build --detach`. See docs/deploy.md.
name: tonewire

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-settings: &settings
  TONEWIRE_BROKER: kafka:19092
  TONEWIRE_CLICKHOUSE_URL: http://tonewire@clickhouse:8123
  TONEWIRE_CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run ./make-env}
  TONEWIRE_CLICKHOUSE_PLAIN_HTTP: "true" # The network below never leaves this machine.
  TONEWIRE_ID_KEY: ${ID_KEY:?run ./make-env}
  TONEWIRE_DASHBOARD_URL: http://127.0.0.1:8440

x-tonewire: &tonewire
  <<: *service
  build: {context: .., dockerfile: deploy/Dockerfile, target: cpu}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

services:
  worker:
    <<: *tonewire
    command: [worker]
    environment:
      <<: *settings
      TONEWIRE_METRICS_HOST: 0.0.0.0
    stop_grace_period: 40s
    healthcheck: &ready
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8441/readyz', timeout=4)"]
      interval: 15s
      start_period: 2m

  # Off unless asked for: `docker compose --profile assist up --detach`.
  assist:
    <<: *tonewire
    profiles: [assist]
    command: [assist]
    environment:
      <<: *settings
      TONEWIRE_KNOWLEDGE: /knowledge
      TONEWIRE_METRICS_HOST: 0.0.0.0
    volumes:
      - ${KNOWLEDGE:-./knowledge}:/knowledge:ro
      - ${READERS:-./readers}:/data/readers:ro
    stop_grace_period: 40s
    healthcheck: *ready

  dashboard:
    <<: *tonewire
    command: [dashboard]
    environment:
      <<: *settings
      TONEWIRE_DASHBOARD_HOST: 0.0.0.0
      TONEWIRE_DASHBOARD_PASSWORD: ${DASHBOARD_PASSWORD:?run ./make-env}
    ports: ["127.0.0.1:8440:8440"]

  alerts:
    <<: *tonewire
    command: [alerts]
    environment:
      <<: *settings
      TONEWIRE_NOTIFY: ${NOTIFY:-}
    stop_grace_period: 40s

  # It runs once: `docker compose run --rm refresh`.
  refresh:
    <<: *tonewire
    build: {context: .., dockerfile: deploy/Dockerfile, target: trainer}
    profiles: [refresh]
    restart: "no"
    command: [refresh]
    environment: *settings

  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 1m
      start_period: 2m

  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.12
    environment:
      WRITER_PASSWORD: ${CLICKHOUSE_PASSWORD:?run ./make-env}
      READER_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:?run ./make-env}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse/users.xml:/etc/clickhouse-server/users.d/tonewire.xml:ro
    ports: ["127.0.0.1:8123:8123"]
    ulimits: {nofile: 262144}
    healthcheck:
      test: [CMD, clickhouse-client, --query, SELECT 1]
      interval: 15s
      start_period: 1m

  grafana:
    <<: *service
    image: grafana/grafana:12.3.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run ./make-env}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_KEY:?run ./make-env}
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      CLICKHOUSE_HOST: clickhouse
      CLICKHOUSE_USER: reader
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:?run ./make-env}
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/var/lib/grafana/dashboards/tonewire:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      clickhouse: {condition: service_healthy}

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    volumes:
      - prometheus:/prometheus
      - ./prometheus:/etc/prometheus:ro
    ports: ["127.0.0.1:9090:9090"]

volumes:
  kafka:
  clickhouse:
  grafana:
  prometheus:
