from celery.worker.consumer import consumer

from greekholdem.runtime.task_queue import _outage_is_a_warning


def test_celerys_lost_connection_is_a_warning_and_its_other_errors_stay(caplog, monkeypatch):
    monkeypatch.setattr(consumer.logger, "filters", [_outage_is_a_warning])
    consumer.error(consumer.CONNECTION_ERROR, "redis://", "closed", "Trying again")
    consumer.error("a task is unknown")
    assert [record.levelname for record in caplog.records] == ["WARNING", "ERROR"]
