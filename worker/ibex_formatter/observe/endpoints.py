"""The HTTP endpoints. They share the worker's event loop, so a stuck loop fails them."""

from aiohttp import web
from prometheus_client import generate_latest

from .monitor import Monitor


async def serve_endpoints(host: str, port: int, monitor: Monitor) -> None:
    """Listen until the process ends, so that the probes answer during shutdown too."""

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="alive\n")

    async def readyz(_: web.Request) -> web.Response:
        reason = monitor.not_ready_reason
        return web.Response(text=f"{reason or 'ready'}\n", status=503 if reason else 200)

    async def metrics(_: web.Request) -> web.Response:
        body = generate_latest(monitor.metrics.registry)
        return web.Response(body=body, content_type="text/plain; version=0.0.4", charset="utf-8")

    app = web.Application()
    app.add_routes(web.get(f"/{route.__name__}", route) for route in (healthz, readyz, metrics))
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, host, port).start()
