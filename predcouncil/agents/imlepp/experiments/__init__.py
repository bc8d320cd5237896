"""One module for each experiment, found by its name: `garden-path` is garden_path.py.

A module defines `Settings`, a record of sizes with defaults; `SEEDS`, its default number of seeds; and
`plan(run: ExperimentRequest[Settings]) -> Plan`. The module of the same name in report/imlepp defines
`report(results) -> Outcome`.
"""
