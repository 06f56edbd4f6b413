"""Builds the MCP Apps widget as one HTML document, since the client's sandbox does not let it load other files."""

import re
from importlib.resources import files
from string import Template


def widget_html(status_tool: str) -> str:
    def read(name: str) -> str:
        return files("phasegate.hosts.pages").joinpath(name).read_text(encoding="utf-8")

    script = read("parts.js") + re.sub(r"(?m)^import .*$", "", read("widget.js"))
    return Template(read("widget.html")).substitute(style=read("parts.css"), script=script, status_tool=status_tool)
