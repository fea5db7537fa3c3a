<clickhouse>
  <users>
    <!-- It has no password, so it may only connect from inside the container. -->
    <default>
      <networks replace="replace"><ip>127.0.0.1</ip><ip>::1</ip></networks>
    </default>
    <tonewire>
      <password from_env="WRITER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT SELECT, INSERT, ALTER DELETE ON tonewire.*</query>
        <query>GRANT CREATE DATABASE, CREATE TABLE, CREATE VIEW, DROP VIEW ON tonewire.*</query>
        <query>GRANT SYSTEM CLEANUP, SYSTEM WAIT LOADING PARTS ON tonewire.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
        <query>GRANT SELECT ON system.mutations, SELECT ON system.parts</query>
      </grants>
    </tonewire>
    <reader>
      <password from_env="READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT SELECT ON tonewire.*</query>
      </grants>
    </reader>
  </users>
</clickhouse>
