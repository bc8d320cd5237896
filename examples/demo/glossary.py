"""Write the demo's glossary, six factors of hpc-36: python examples/demo/glossary.py FILE"""

import sys
from pathlib import Path

import yaml

from predcouncil.ontology import load_glossary

# All 36 take several times as long on a CPU.
FACTORS = (1, 6, 23, 27, 29, 36)

if __name__ == "__main__":
    glossary = load_glossary("hpc-36").model_dump(mode="json")
    glossary |= {"name": "hpc-demo", "factors": [f for f in glossary["factors"] if f["number"] in FACTORS]}
    Path(sys.argv[1]).write_text(yaml.safe_dump(glossary, sort_keys=False))
