import pytest
import trustme

from tests.support.stage import request


def test_a_private_ca_and_a_client_certificate(stage, authority, url_for):
    url = url_for(authority, authority)
    worker = stage.worker(amqp_url=url)
    assert stage.ask(request()).json["status"] == "ok"
    assert stage.command("send", "-", stdin=b'{"tools": ["t"]}', amqp_url=url).stdout == b"t\n"
    stage.assert_all_settled(worker)


@pytest.mark.parametrize("fault", ["system roots", "another CA", "another host"])
def test_an_untrusted_server_is_refused(stage, authority, url_for, fault):
    trusted = {"another CA": trustme.CA(), "another host": authority}.get(fault)
    url = url_for(trusted, authority, "localhost" if fault == "another host" else "127.0.0.1")
    worker = stage.worker(amqp_url=url, ready=False)
    assert worker.wait() == 3
    assert "untrusted certificate" in worker.wait_for("broker.refused")["cause"]


def test_a_missing_client_certificate_is_named(stage, authority, url_for):
    sent = stage.command("send", "-", stdin=b"{}", amqp_url=url_for(authority, None))
    assert sent.returncode == 3
    assert b"client certificate" in sent.stderr


def test_renewed_certificate_files_are_read_at_the_next_reconnect(stage, authority, url_for):
    worker = stage.worker(amqp_url=url_for(authority, authority))
    url_for(trustme.CA(), authority)
    stage.broker.close_connections()
    assert "untrusted certificate" in worker.wait_for("broker.unreachable")["cause"]
    url_for(authority, authority)
    stage.reconnect()
    assert stage.ask(request()).json["status"] == "ok"
