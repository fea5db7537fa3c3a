"""`tonewire send`"""

from tonewire.app.inputs import Inputs
from tonewire.app.label import Files
from tonewire.app.terminal import say
from tonewire.streams.settings import KafkaSettings
from tonewire.transcripts.settings import ReadSettings


def send(reading: ReadSettings, kafka: KafkaSettings, files: Files = None) -> None:
    """Send turns to the Kafka topic. Sending a file again counts nothing twice."""
    from tonewire.streams.producer import Producer

    inputs = Inputs(files or [], reading)
    with Producer(kafka) as producer:
        for turn in inputs.addressed(bar=True):
            producer.send(turn)
    say(f"sent {producer.sent:,} turns to {kafka.topic}")
    inputs.finish()
