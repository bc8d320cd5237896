# For a 4 GB GPU, which is too small for `light`: the one member of that council that passes its exam.
first_pass: true
members:
  - name: granite
    model: ibm-granite/granite-3.3-2b-instruct
    revision: 707f574c62054322f6b5b04b6d075f0a8f05e0f0
    head: granite-3.3-2b
    # The layers that its head reads take 2.7 GB in 16 bits. A card that is sold as 4 GB offers about 3.7.
    memory_gb: 3.5
vision: {model: HuggingFaceTB/SmolVLM-256M-Instruct, memory_gb: 2}
