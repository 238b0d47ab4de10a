"""Asking nodes over HTTP."""

import json

import trio
from prometheus_client.parser import text_string_to_metric_families

from tanksim._dialling import Endpoint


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
