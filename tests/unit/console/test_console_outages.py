"""What the floor says of Prometheus's last scrapes."""

import pytest

from greekholdem.web.console.monitoring.outages import outages
from greekholdem.web.console.monitoring.prometheus import Sample

PROCESSES = ("table-1", "table-2", "dealer", "wallet", "settlement", "web")


def told(silent=(), links=(), processes=PROCESSES):
    scraped = [
        Sample({"service": name.partition("-")[0], "instance": name}, name not in silent)
        for name in processes
    ]
    broken = [Sample({"service": caller, "dependency": called}, 0) for caller, called in links]
    return [outage.words.partition(". ")[0] for outage in outages(scraped, broken)]


def test_nothing_is_said_while_all_answer():
    assert told() == []


@pytest.mark.parametrize("service", ["table", "dealer", "wallet", "settlement", "web"])
def test_a_service_that_is_down_is_named_once(service):
    silent = [name for name in PROCESSES if name.startswith(service)]
    assert told(silent, [("web", service)]) == [f"The {service} service does not answer"]


def test_one_process_of_several_is_named():
    assert told(["table-2"], [("web", "table")]) == [
        "1 of 2 processes of the table service does not answer: table-2."
    ]


def test_a_service_with_no_process_is_down_unless_it_is_the_web_service():
    assert told(processes=PROCESSES[:4]) == ["The settlement service does not answer"]


def test_what_others_cannot_reach_is_named_with_them():
    links = [("table", "wallet")]
    assert told(links=links) == ["The wallet service does not answer the table service."]


def test_a_lost_database_is_named_in_place_of_the_services_that_need_it():
    links = [("table", "wallet"), ("table", "postgres"), ("dealer", "postgres")]
    assert told(links=links) == [
        "PostgreSQL does not answer the dealer service or the table service",
    ]
