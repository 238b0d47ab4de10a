"""Starting nodes, and asking them over HTTP."""

import json
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import trio
from prometheus_client.parser import text_string_to_metric_families

from support.network import until
from tanksim.client._endpoint import Endpoint
from tanksim.server import open_server


async def api(url, path):
    return json.loads(await Endpoint(url).get(f"api/{path}"))


async def api_where(url, path, holds, seconds=30):
    with trio.fail_after(seconds):
        while True:
            try:
                if holds(answer := await api(url, path)):
                    return answer
            except OSError:  # the node, or its database, is not up yet
                pass
            await trio.sleep(0.1)


async def metrics(url):
    """By name, followed by the values of the labels."""
    text = (await Endpoint(url).get("metrics")).decode()
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


@asynccontextmanager
async def open_fleet(*settings):
    """Nodes in this process, once each knows of all the others."""
    async with AsyncExitStack() as stack:
        nodes = [await stack.enter_async_context(open_server(s, fleet="test")) for s in settings]
        await until(lambda: all(node.statistics()["nodes"] == len(nodes) for node in nodes), 60)
        yield nodes


def get(url, **headers):
    """The status and the headers."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", parts.path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.headers


def worker_on(supervisor, port):
    """Its process, or None while nothing listens there."""
    for child in psutil.Process(supervisor.pid).children(recursive=True):
        with suppress(psutil.Error):
            if any(c.status == "LISTEN" and c.laddr.port == port for c in child.net_connections()):
                return child
    return None
