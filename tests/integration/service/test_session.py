import asyncio

from ibex_formatter import config
from ibex_formatter.observe.monitor import Monitor
from ibex_formatter.service.session import Session


async def test_no_task_outlives_its_session(stage, monkeypatch):
    cleaned_up = asyncio.Event()

    async def slow_to_cancel(_):
        session.stop()
        try:
            await asyncio.Future()
        finally:
            await asyncio.to_thread(stage.broker.ctl, "status")
            cleaned_up.set()

    monkeypatch.setattr("ibex_formatter.service.session.keep_probing", slow_to_cancel)
    settings = config.load(config.Settings, **stage.settings)
    session = Session(settings, Monitor())
    await session.run()
    assert cleaned_up.is_set()
