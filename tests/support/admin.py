"""Giving a server commands, and seeing what its players are told."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import trio
from click.testing import CliRunner

import tanksim
from support.network import until
from tanksim.admin.cli import admin as admin_command

KEY = "the-hosts-key"


def admin_now(url, *arguments, key=KEY):
    """What `tanksim admin` prints. A refusal is the ValueError that it would print."""
    options = ["--url", url, *(["--admin-key", key] if key else [])]
    done = CliRunner().invoke(
        admin_command, [*options, *map(str, arguments)], catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    return done.output


async def admin(url, *arguments, key=KEY):
    return await trio.to_thread.run_sync(lambda: admin_now(url, *arguments, key=key))


async def who(url):
    return json.loads(await admin(url, "who", "--json"))


def post(url, command, body=b"{}", method="POST", **headers):
    """The status and the text."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc)) as connection:
        connection.request(method, f"{parts.path}api/admin/{command}", body, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode(errors="replace")


def news(client, key):
    return [message[key] for message in client.messages if key in message]


async def told(client, key):
    """The latest news under that key, once there is any."""
    await until(lambda: news(client, key))
    return news(client, key)[-1]


async def ending(client):
    with trio.fail_after(20), pytest.raises(tanksim.Disconnected) as caught:  # noqa: PT012
        while True:
            await client.next_view()
    return caught.value.code, caught.value.reason


async def refusal(joining):
    with pytest.raises(tanksim.Disconnected) as caught:
        async with joining:
            pass
    return caught.value.code, caught.value.reason
