# Needs the grafana-clickhouse-datasource plugin, and these variables in Grafana's environment.
apiVersion: 1
datasources:
  - name: Tonewire
    uid: tonewire
    type: grafana-clickhouse-datasource
    jsonData:
      host: $CLICKHOUSE_HOST
      port: 8123
      protocol: http
      username: $CLICKHOUSE_USER
      defaultDatabase: tonewire
    secureJsonData:
      password: $CLICKHOUSE_PASSWORD
