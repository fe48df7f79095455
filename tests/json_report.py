"""Reads the parts of a JSON report."""


def total(report, name):
    return report["totals"][name]["value"]


def figures(report):
    """{name: value} of the totals and metrics."""
    return {name: it["value"] for name, it in (report["totals"] | report["metrics"]).items()}


def row_values(report):
    """{a row's name: its values}"""
    return {row[report["by"]]: row["values"] for row in report["rows"]}


def findings(report):
    return {finding["id"]: finding for finding in report["findings"]}
