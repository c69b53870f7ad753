"""run_floor.py FOLDER: what any report on these libraries must pay, their imports and one bare read of the files."""

import importlib
import sys
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

for module in ("pandas", "jinja2", "yaml", "pydantic", "matplotlib.figure", "matplotlib.backends.backend_svg"):
    importlib.import_module(module)
for path in Path(sys.argv[1]).rglob("*.csv"):
    pyarrow.csv.read_csv(path)
for path in Path(sys.argv[1]).rglob("*.parquet"):
    pyarrow.parquet.read_table(path)
