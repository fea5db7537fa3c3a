"""kafka-python, without its leak. It overrides internals, hence the pinned version."""

from typing import Any

from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector


class _Manager(KafkaConnectionManager):  # type: ignore[misc]
    def bootstrap(self, timeout_ms: int | None = None, refresh: bool = True) -> None:
        first = self._bootstrap_future is None
        try:
            super().bootstrap(timeout_ms, refresh)
        except Exception:
            if first:
                self.close()
                self._net.close()
            raise


def tidy_client(**config: Any) -> KafkaNetClient:
    """A client whose constructor fails would keep a thread and four files, which a long outage would use up."""
    net = NetworkSelector(**config)
    return KafkaNetClient(net, _Manager(net, **config))
