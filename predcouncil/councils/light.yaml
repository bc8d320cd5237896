# The council for a plain CPU: two makers' small chat models, each read from a middle layer by a trained head.
first_pass: true
members:
  - name: smollm3
    model: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    head: smollm3-3b
    memory_gb: 5
  - name: granite
    model: ibm-granite/granite-3.3-2b-instruct
    revision: 707f574c62054322f6b5b04b6d075f0a8f05e0f0
    head: granite-3.3-2b
    memory_gb: 4
vision: {model: HuggingFaceTB/SmolVLM-256M-Instruct, memory_gb: 2}
