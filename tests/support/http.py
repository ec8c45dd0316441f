import socket

from aiohttp import web


class LocalServer:
    """Serves `app` on a free loopback port inside `async with`."""

    def __init__(self):
        self.app = web.Application(client_max_size=64 * 2**20)

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=512).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()


def free_port():
    """Left in TIME_WAIT, so that the system gives it to no parallel test meanwhile."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(address := listener.getsockname()):
            listener.accept()[0].close()
        return address[1]


def hang_up(request):
    request.transport.abort()
    return web.Response()
