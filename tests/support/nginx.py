"""nginx on loopback, with the manual's recipe."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import program
from support.page import wait_for

MANUAL = Path(__file__).parents[2] / "docs/hosting.md"
PREFIX = "/games/tanks/"
CONFIG = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/log;
events {{}}
http {{
    access_log {folder}/access;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port} {tls}; {recipe} }}
}}
"""


@contextmanager
def nginx_before(url, port, folder, certificate=None):
    """Serves `url` under PREFIX."""
    nginx = program("nginx", "/usr/sbin/nginx")
    recipe = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    assert PREFIX in recipe
    tls = certificate and "ssl; ssl_certificate {}; ssl_certificate_key {}".format(*certificate)
    recipe = recipe.replace("http://127.0.0.1:8000/", url)
    config = CONFIG.format(folder=folder, port=port, tls=tls or "", recipe=recipe)
    (folder / "nginx.conf").write_text(config)
    with subprocess.Popen([nginx, "-c", folder / "nginx.conf"]) as proxy:
        try:
            wait_for((folder / "pid").exists)
            yield
        finally:
            proxy.terminate()
