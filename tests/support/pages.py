"""Reads an inspector page without a browser."""

import json
import re


def data_of(path):
    found = re.search(r'<script type="application/json" id="data">(.*?)</script>', path.read_text("utf-8"))
    return json.loads(found[1])


def heading_of(path):
    page = path.read_text("utf-8")
    return [re.search(f'id="{name}"[^>]*>([^<]*)<', page)[1] for name in ("title", "badge", "provenance")]


def shortened_lines(path):
    data = data_of(path)
    return [line for line in data["lines"] if isinstance(line, list) and data["forms"][line[0]][1]]
