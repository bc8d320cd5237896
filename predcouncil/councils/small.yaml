# For a GPU or a Mac that is too small for `light`: the one member of that council that passes its exam.
first_pass: true
members:
  - name: granite
    model: ibm-granite/granite-3.3-2b-instruct
    revision: 707f574c62054322f6b5b04b6d075f0a8f05e0f0
    head: granite-3.3-2b
    memory_gb: 4
vision: {model: HuggingFaceTB/SmolVLM-256M-Instruct, memory_gb: 2}
